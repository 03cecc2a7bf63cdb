/** What stays of the history that retention trims from unfinished runs. A run that has been replayed may have a journal in use. */
export const TRIMMING = `
create table stepwell.trims (
  run uuid primary key,
  journal_until bigint not null default 0,
  trimmed_until bigint not null default 0,
  history bigint not null default 0,
  logs bigint not null default 0,
  paths text[] not null default '{}'
);

create table stepwell.trimmed_totals (
  run uuid not null,
  path text not null,
  status text not null,
  is_replayed boolean not null,
  count bigint not null,
  first_entry bigint not null,
  started_at timestamptz not null,
  finished_at timestamptz not null
);
create index on stepwell.trimmed_totals (run);

insert into stepwell.trims (run, journal_until) select key, last_entry from stepwell.runs where replayed_at is not null;
`;
