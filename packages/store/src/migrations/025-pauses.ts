/**
 * A pause's row stays when it ends, because a timeout leaves out the pauses since it was last counted. `pause_of` names a
 * paused workflow among those of a run and of the runs above it.
 */
export const PAUSES = `
create table stepwell.workflow_pauses (
  workflow text not null,
  is_schedule boolean not null,
  actor text not null,
  reason text not null,
  at timestamptz not null default clock_timestamp(),
  ended_at timestamptz
);
create unique index on stepwell.workflow_pauses (workflow, is_schedule) where ended_at is null;
create index on stepwell.workflow_pauses (ended_at);

create function stepwell.pause_of(run uuid) returns text language plpgsql stable as $$
declare name text;
begin
  while run is not null loop
    select workflow, parent into name, run from stepwell.runs where key = run;
    if exists (select from stepwell.workflow_pauses where workflow = name and ended_at is null and not is_schedule) then
      return name;
    end if;
  end loop;
  return null;
end $$;

alter table stepwell.tasks add held_by text, add counted_at timestamptz;
create index on stepwell.tasks (held_by, due_at) where held_by is not null;
drop index stepwell.tasks_due_at_idx;
create index on stepwell.tasks (due_at) where state = 'waiting' and due_at is not null and held_by is null;

alter table stepwell.locks add held_by text;
drop index stepwell.runs_root_idx;
create index on stepwell.locks (key, arrival) where not is_held and held_by is null;
create index on stepwell.locks (held_by) where held_by is not null;
create index on stepwell.runs (root, workflow) where parent is not null;
`;
