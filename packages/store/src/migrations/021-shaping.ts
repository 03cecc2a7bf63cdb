/**
 * Events that wait to start a run together, and the lines of runs that signals start. A trigger marks the run that
 * completes or fails with such signals unread, so that no way of ending a run can leave the mark out. One that fails before
 * it has read the signal that started it keeps them all, since the next run would fail alike.
 */
export const SHAPING = `
create table stepwell.gatherings (
  id bigint generated always as identity primary key,
  workflow text not null,
  trigger text not null,
  key_digest text not null,
  is_open boolean not null default true,
  key json not null,
  topic text,
  definition text not null,
  first_at timestamptz not null,
  due_at timestamptz not null,
  count integer not null default 0,
  weight bigint not null default 0,
  depth integer not null default 0,
  lineage json not null default '{}'
);
create unique index on stepwell.gatherings (workflow, trigger, key_digest) where is_open;
create index on stepwell.gatherings (due_at, id);

create table stepwell.gathered_events (
  gathering bigint not null,
  position integer not null,
  data json not null,
  ref text,
  sender text,
  primary key (gathering, position)
);

create table stepwell.run_lines (run uuid primary key, line text not null, number integer not null, due_at timestamptz);
create index on stepwell.run_lines (line, number);
create index on stepwell.run_lines (due_at) where due_at is not null;
create index on stepwell.decisions (id) where action = 'signal';
alter table stepwell.signals add start json, add has_started boolean not null default false;

create function stepwell.mark_unread() returns trigger language plpgsql as $$
begin
  if not exists (select from stepwell.signals where run = new.key and start is not null) then return null; end if;
  update stepwell.run_lines set due_at = now()
  where run = new.key
    and (new.status = 'completed' or not exists (select from stepwell.signals where run = new.key and has_started));
  return null;
end $$;
create trigger mark_unread after update of status on stepwell.runs
  for each row when (new.status in ('completed', 'failed') and old.finished_at is null) execute function stepwell.mark_unread();
`;
