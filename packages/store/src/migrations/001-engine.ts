/** Users' values are `json`, which keeps their text as it is; `jsonb` reorders keys and refuses NUL. */
export const ENGINE = `
create table stepwell.installation (id uuid primary key);

create table stepwell.definitions (
  hash text primary key,
  file json not null,
  source json not null,
  program json not null
);

create table stepwell.workflows (
  name text primary key,
  definition text not null references stepwell.definitions
);

create table stepwell.runs (
  key uuid primary key,
  id text not null unique,
  root uuid not null,
  parent uuid,
  parent_task bigint,
  depth integer not null,
  workflow text not null,
  definition text not null,
  status text not null,
  is_cancelling boolean not null default false,
  has_logs boolean not null default true,
  version integer not null default 0,
  snapshot_bytes bigint not null default 0,
  changes_bytes bigint not null default 0,
  last_entry bigint not null default 0,
  created_at timestamptz not null default clock_timestamp(),
  started_at timestamptz,
  finished_at timestamptz,
  options json not null,
  progress json,
  error json,
  inputs json not null,
  output json
) with (fillfactor = 80);
create index on stepwell.runs (created_at);
create index on stepwell.runs (workflow, created_at);
create index on stepwell.runs (parent) where parent is not null;
create index on stepwell.runs (created_at) where finished_at is null;
create index on stepwell.runs (workflow, finished_at) where has_logs and finished_at is not null;

create table stepwell.run_changes (
  run uuid not null,
  version integer not null,
  is_snapshot boolean not null,
  changes json not null,
  primary key (run, version)
);

create table stepwell.tasks (
  run uuid not null,
  id bigint not null,
  root uuid not null,
  kind text not null,
  state text not null,
  queue text not null,
  priority integer not null,
  attempt integer not null,
  crashes integer not null,
  delivery integer not null,
  due_at timestamptz,
  started_at timestamptz,
  worker uuid,
  claim text,
  is_cancelled boolean not null,
  child uuid,
  place json,
  path text,
  item text,
  action text,
  timeout_ms bigint,
  at_most_once boolean not null,
  args json,
  primary key (run, id)
) with (autovacuum_vacuum_scale_factor = 0.02);
create index on stepwell.tasks (due_at) where state = 'waiting' and due_at is not null;
create index on stepwell.tasks (queue, priority desc, due_at) where state = 'ready';
create index on stepwell.tasks (worker) where state = 'running';

create table stepwell.slots (
  run uuid primary key,
  root uuid not null,
  key text not null,
  capacity integer not null,
  priority integer not null,
  is_held boolean not null default false,
  arrival bigint generated always as identity
);
create index on stepwell.slots (key, is_held, priority desc, arrival);

create table stepwell.rate_limits (
  workflow text primary key,
  last_run uuid,
  tokens double precision,
  counted_at timestamptz
);

create table stepwell.history (
  run uuid not null,
  entry bigint not null,
  path text not null,
  item text,
  status text not null,
  attempt integer,
  count bigint not null,
  started_at timestamptz not null,
  finished_at timestamptz not null,
  error json,
  input json,
  output json,
  primary key (run, entry)
);

create table stepwell.logs (
  run uuid not null,
  entry bigint not null,
  at timestamptz not null,
  path text not null,
  item text,
  level text not null,
  message json not null,
  primary key (run, entry)
);

create table stepwell.processes (
  id uuid primary key,
  role text not null,
  host text not null,
  pid integer not null,
  queues text[] not null,
  started_at timestamptz not null default now(),
  heartbeat_at timestamptz not null default now()
);

insert into stepwell.installation values (gen_random_uuid());
`;
