/** An entry outlives its run, so it leaves out details that may hold the run's data, such as feedback and corrections. */
const KEPT = "case when new.action in ('cancel', 'signal', 'fork') then new.details else '{}' end";

/**
 * Who may reach which workflows, and who did what. Triggers write the audit entries of starts and decisions, so that no
 * way of storing one can leave it out.
 */
export const ACCESS = `
alter table stepwell.tokens add workflows text[], add expires_at timestamptz;
create table stepwell.revoked_tokens (hash text primary key);
alter table stepwell.runs add started_by text;

create table stepwell.audit (
  id bigint generated always as identity primary key,
  at timestamptz not null default clock_timestamp(),
  actor text not null,
  action text not null,
  workflow text,
  subject text not null,
  details json not null default '{}'
);
insert into stepwell.audit (at, actor, action, workflow, subject, details)
select at, actor, action, workflow, runs.id, ${KEPT} from stepwell.decisions as new join stepwell.runs on key = run order by at;
create index on stepwell.audit (at);
create index on stepwell.audit (actor, at);
create index on stepwell.audit (action, at);
create index on stepwell.audit (workflow, at);
create index on stepwell.audit (subject);

create function stepwell.audit_start() returns trigger language plpgsql as $$
begin
  insert into stepwell.audit (actor, action, workflow, subject) values (new.started_by, 'start', new.workflow, new.id);
  return null;
end $$;
create trigger audit after insert on stepwell.runs
  for each row when (new.started_by is not null) execute function stepwell.audit_start();

create function stepwell.audit_decision() returns trigger language plpgsql as $$
begin
  insert into stepwell.audit (actor, action, workflow, subject, details)
  select new.actor, new.action, workflow, id, ${KEPT} from stepwell.runs where key = new.run;
  return null;
end $$;
create trigger audit after insert on stepwell.decisions for each row execute function stepwell.audit_decision();
`;
