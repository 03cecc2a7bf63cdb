/**
 * Bulk actions, each with an entry for every run or tick that it was asked for. A run keeps the tick that started it, and
 * pruning leaves the span of the ticks that it has removed, so that a backfill does not take them for missed ones. Earlier
 * prunings left none, so every tick before a workflow's oldest run may have had one.
 */
export const BULKS = String.raw`
create table stepwell.bulks (
  id text primary key,
  action text not null,
  actor text not null,
  fingerprint text not null,
  request json not null,
  definition json,
  workflows text[] not null default '{}',
  total integer not null default 0,
  status text not null default 'running',
  stopped_by text,
  next_at timestamptz not null default now(),
  created_at timestamptz not null default clock_timestamp(),
  finished_at timestamptz
);
create index on stepwell.bulks (created_at);
create index on stepwell.bulks (next_at) where status = 'running';

create table stepwell.bulk_entries (
  bulk text not null,
  position integer not null,
  run uuid,
  run_id text,
  root uuid,
  tick timestamptz,
  schedule integer,
  outcome text,
  message json,
  is_under_way boolean not null default false,
  primary key (bulk, position)
);
create index on stepwell.bulk_entries (bulk, position) where outcome is null;
create index on stepwell.bulk_entries (bulk, position) where is_under_way;

create table stepwell.bulk_counts (
  id text primary key,
  subject text not null,
  runs uuid[] not null,
  definitions text[] not null,
  counted_at timestamptz not null
);
alter table stepwell.bulk_counts alter runs set storage external;

alter table stepwell.runs add tick timestamptz;
update stepwell.runs set tick = substring(options::text from '"trigger":\{"kind":"cron","subject":"([^"]+)"')::timestamptz
where options::text like '%"trigger":{"kind":"cron"%';
create index on stepwell.runs (workflow, tick) where tick is not null;

create table stepwell.pruned_ticks (workflow text primary key, first timestamptz not null, last timestamptz not null);
insert into stepwell.pruned_ticks
select workflow, 'epoch', coalesce(min(tick) - interval '1ms', now()) from (
  select workflow, tick from stepwell.runs where tick is not null
  union all select workflow, null from stepwell.triggers where kind = 'cron'
) as scheduled group by workflow;
create function stepwell.note_pruned_ticks() returns trigger language plpgsql as $$
begin
  insert into stepwell.pruned_ticks as known
  select workflow, min(tick), max(tick) from gone where tick is not null and status <> 'rejected' group by workflow order by workflow
  on conflict (workflow) do update set first = least(known.first, excluded.first), last = greatest(known.last, excluded.last);
  return null;
end $$;
create trigger ticks_pruned after delete on stepwell.runs
  referencing old table as gone for each statement execute function stepwell.note_pruned_ticks();
`;
