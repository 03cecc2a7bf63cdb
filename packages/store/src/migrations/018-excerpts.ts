/** A large result stays in its attempt's row of the history. State and kept variables point there, and trimming spares it. */
export const EXCERPTS = `
alter table stepwell.run_changes add excerpts json;
alter table stepwell.kept_variables add excerpts json;
alter table stepwell.trims add spared bigint[] not null default '{}';
`;
