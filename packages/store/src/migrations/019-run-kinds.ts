/**
 * A column with a constant default rewrites no row, so only the runs of scripts are written. The old indexes are dropped
 * first, which spares the update from keeping them up. A pool goes on starting runs of its stored definition, so the
 * definitions of scripts are marked too.
 */
export const RUN_KINDS = `
alter table stepwell.runs add kind text not null default 'workflow';
drop index stepwell.runs_queue_finished_at_idx, stepwell.runs_created_at_idx2;
update stepwell.runs set kind = 'script' where workflow like 'script:%';
update stepwell.definitions set program = ('{"isScript":true,' || substr(program::text, 2))::json
where starts_with(source::text, '"name: \\"script:');

create index on stepwell.runs (queue, finished_at) where queue is not null and kind = 'script';
create index on stepwell.runs (created_at) where queue is null or kind <> 'script';
`;
