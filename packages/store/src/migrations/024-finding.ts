/** An error's code as JSON text. It is cut out of the text, because Postgres's JSON operators refuse an error that holds NUL. */
export const ERROR_CODE = String.raw`substring(error::text from '^\{"code":("(?:[^"\\]|\\.)*")')`;

/**
 * What runs are found by. Each index ends in the time of submission, so that a page is read in order and costs the same
 * however many runs there are. A run's attributes are in its row, and a trigger keeps a copy that can be indexed so.
 */
export const FINDING = `
alter table stepwell.runs add attributes json, add deadline_at timestamptz, add is_late boolean not null default false;

alter table stepwell.runs drop constraint runs_id_key;
create unique index runs_id_key on stepwell.runs (id text_pattern_ops);
drop index stepwell.runs_definition_idx, stepwell.runs_status_created_at_idx;
create index on stepwell.runs (definition, created_at);
create index on stepwell.runs (status, created_at);
create index on stepwell.runs (workflow, status, created_at) where status <> 'completed';
create index on stepwell.runs ((${ERROR_CODE}), created_at) where error is not null;
create index runs_late_idx on stepwell.runs (created_at) where is_late;
create index on stepwell.runs (deadline_at)
  where deadline_at is not null and not is_late and (finished_at is null or finished_at > deadline_at);

create table stepwell.run_attributes (
  run uuid not null,
  name text not null,
  value text not null,
  created_at timestamptz not null,
  primary key (run, name)
);
create index on stepwell.run_attributes (name, value, created_at, run);

create function stepwell.copy_attributes() returns trigger language plpgsql as $$
begin
  if tg_op = 'UPDATE' then
    delete from stepwell.run_attributes where run = new.key;
  end if;
  insert into stepwell.run_attributes select new.key, key, value, new.created_at from json_each_text(new.attributes);
  return null;
end $$;
create trigger attributes_stored after insert on stepwell.runs
  for each row when (new.attributes is not null) execute function stepwell.copy_attributes();
create trigger attributes_changed after update of attributes on stepwell.runs
  for each row when (old.attributes::text is distinct from new.attributes::text) execute function stepwell.copy_attributes();
`;
