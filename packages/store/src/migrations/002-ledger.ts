const TOTALS = (changes: string): string => `
  insert into stepwell.item_totals as totals
  select run, md5(row(path, trail, stage, state, cause)::text), path, trail, stage, state, cause, sum(change)
  from (${changes}) as changes where is_item
  group by run, path, trail, stage, state, cause having sum(change) <> 0
  on conflict (run, digest) do update set count = totals.count + excluded.count;`;

const rowsOf = (table: string, change: number): string =>
  `select run, is_item, path, trail, stage, state, cause, ${change} as change from ${table}`;

/** Totals are kept by triggers, so that whatever changes an item, they cannot disagree with it. */
export const LEDGER = `
create table stepwell.items (
  run uuid not null,
  id bigint not null,
  fork bigint not null,
  parent bigint,
  updated_at timestamptz not null default now(),
  attempts integer not null default 0,
  is_item boolean not null,
  path text not null,
  within text,
  key text not null,
  state text not null default 'pending',
  stage text not null,
  trail text not null default '',
  cause text,
  error json,
  parked json,
  primary key (run, id)
);
create index on stepwell.items (run, state, id);
create index on stepwell.items (key, run);

create table stepwell.item_totals (
  run uuid not null,
  digest text not null,
  path text not null,
  trail text not null,
  stage text not null,
  state text not null,
  cause text,
  count bigint not null,
  primary key (run, digest)
) with (fillfactor = 50);

create function stepwell.count_new_items() returns trigger language plpgsql as $$
begin ${TOTALS(rowsOf('new_rows', 1))} return null; end $$;
create trigger count_new after insert on stepwell.items
  referencing new table as new_rows for each statement execute function stepwell.count_new_items();

create function stepwell.count_changed_items() returns trigger language plpgsql as $$
begin ${TOTALS(`${rowsOf('new_rows', 1)} union all ${rowsOf('old_rows', -1)}`)} return null; end $$;
create trigger count_changed after update on stepwell.items
  referencing old table as old_rows new table as new_rows
  for each statement execute function stepwell.count_changed_items();

alter table stepwell.tasks add item_id bigint, add key_task bigint, add wait text;
alter table stepwell.history add item_id bigint;
create index on stepwell.history (run, item_id) where item_id is not null;
create index on stepwell.runs (status, created_at) where status in ('failed', 'waiting');

create table stepwell.kept_variables (
  run uuid not null,
  entry bigint not null,
  path text not null,
  variables json not null,
  primary key (run, entry)
);

create table stepwell.signals (
  run uuid not null,
  arrival bigint generated always as identity,
  name text not null,
  payload json not null,
  primary key (run, name, arrival)
);

create table stepwell.decisions (
  run uuid not null,
  id text not null,
  at timestamptz not null default clock_timestamp(),
  actor text not null,
  action text not null,
  details json not null,
  primary key (run, id)
);

create table stepwell.tokens (
  name text primary key,
  hash text not null unique,
  role text not null,
  created_at timestamptz not null default now()
);
`;
