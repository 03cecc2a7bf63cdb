/** Events that wait to start a run together. */
export const SHAPING = `
create table stepwell.gatherings (id uuid primary key);
create table stepwell.gathered_events (gathering uuid not null);
`;
