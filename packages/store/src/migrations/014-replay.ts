/**
 * The history becomes a journal that an onward pass can read. A run from before has a note of the kind `gap`, since its
 * attempts up to there lack their facts.
 */
export const REPLAY = `
alter table stepwell.history add facts json, add is_replayed boolean not null default false;
alter table stepwell.items add digest text, add is_given_up boolean not null default false;
alter table stepwell.decisions add fingerprint text;
alter table stepwell.runs
  add key_task bigint, add unseen json, add replayed_at timestamptz, add replayed_with uuid, add taken_over_by text;
create index on stepwell.runs (parent, (coalesce(key_task, parent_task))) where parent is not null;
drop index stepwell.runs_parent_idx;

create table stepwell.notes (
  run uuid not null,
  entry bigint not null,
  kind text not null,
  item_id bigint,
  path text not null,
  is_applied boolean not null,
  facts json not null,
  primary key (run, entry)
);

insert into stepwell.notes
select key, -1, 'gap', null, '', true, json_build_object(
  'until', last_entry,
  'isEnded', status = 'completed',
  'isReplayed', exists (select from stepwell.decisions where run = key and action = 'replay')
) from stepwell.runs where exists (select from stepwell.run_changes where run = key);

update stepwell.items set is_given_up = true
where (state = 'dead' and cause like 'dead\\_letter%') or (state = 'cancelled' and parked is null and trail <> '');

with recursive below (run, id, parent, cause) as (
  select run, id, parent, cause from stepwell.items where state = 'dead' and is_item and parent is not null
  union all
  select items.run, items.id, items.parent, below.cause from below
  join stepwell.items on (items.run, items.id) = (below.run, below.parent) and items.state = 'dead' and not items.is_item
)
update stepwell.items set cause = null from below
where (items.run, items.id) = (below.run, below.parent) and items.state = 'dead'
  and (items.cause like 'items\\_failed%' or items.cause = below.cause);

with forks as materialized (select run, at, details from stepwell.decisions where action = 'fork')
update stepwell.runs set taken_over_by = latest.id from (
  select distinct on (forks.run) forks.run, fork.id from forks
  join stepwell.runs as fork on fork.id = forks.details ->> 'run' and fork.status <> 'rejected'
  order by forks.run, forks.at desc
) as latest where key = latest.run;

with forks as materialized (select run, details ->> 'run' as id from stepwell.decisions where action = 'fork')
update stepwell.runs as earlier set taken_over_by = origin.taken_over_by
from forks join stepwell.runs as origin on origin.key = forks.run
where earlier.id = forks.id and earlier.id <> origin.taken_over_by and earlier.taken_over_by is null;

create index on stepwell.tasks (root) where kind = 'pause';
`;
