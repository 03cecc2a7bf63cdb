/** A step's progress is found by its idempotency key, so it comes back wherever that key does. */
export const CODE = `
alter table stepwell.processes add faults json;

alter table stepwell.definitions add build text;
create index on stepwell.definitions (build) where build is not null;
create table stepwell.builds (
  name text primary key,
  is_current boolean not null,
  workflows json not null,
  published_at timestamptz not null default now()
);

create table stepwell.progress (
  run uuid not null,
  key_task bigint not null,
  args_digest text not null,
  path text not null,
  item text,
  attempt integer not null,
  value json not null,
  at timestamptz not null,
  primary key (run, key_task)
);
create index on stepwell.progress (run, item);
`;
