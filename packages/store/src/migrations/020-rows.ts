/** The files and rows that stored rows refer to, and the result of each item of a fan-out over rows. */
export const ROWS = `
create table stepwell.blob_parts (holder uuid not null, part uuid not null, primary key (holder, part));
create index on stepwell.blob_parts (part);

alter table stepwell.items add result json;
`;
