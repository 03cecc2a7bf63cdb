/** A script's run that no pool has started, and that is therefore listed without its workflow's name. */
export const IS_LISTED_SCRIPT = `starts_with(workflow, 'script:') and (queue is null or kind <> 'script')`;

/** Finds those few among the many runs of pools. No other run has an entry, so none is written more slowly. */
export const OVERVIEW = `
create index runs_listed_scripts_idx on stepwell.runs (created_at) where ${IS_LISTED_SCRIPT};
`;
