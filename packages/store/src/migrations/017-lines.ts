export const LINES = `
alter table stepwell.tasks add workflow text not null default '';
update stepwell.tasks set workflow = runs.workflow from stepwell.runs where runs.key = tasks.run;

drop index stepwell.tasks_queue_priority_due_at_idx;
create index on stepwell.tasks (queue, priority, workflow, due_at) where state = 'ready';
`;
