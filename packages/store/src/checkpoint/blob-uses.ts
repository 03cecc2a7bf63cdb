import type { Json } from '../tables/index.ts';
import type { BlobUse, Writes } from './writes.ts';

/** How the id of a file or of rows stands in stored JSON. JavaScript and Postgres read the pattern alike. */
export const HANDLE = '"\\$(?:file|rows)":"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"';
const HANDLES = new RegExp(HANDLE, 'g');

/** A file comes into a run in its inputs or a result, or in a step's arguments after a correction or a fork. */
export function usesIn(writes: Writes): BlobUse[] {
  const { newRuns, startedRuns, newTasks, successors, history, keptVariables, arrivals } = writes;
  const uses = new Map<string, BlobUse>();
  const scan = (run: string, json: Json | null): void => {
    if (!json?.includes('"$')) return;
    for (const [, blob = ''] of json.matchAll(HANDLES)) uses.set(run + blob, { run, blob });
  };
  for (const { key, inputs } of [...newRuns, ...startedRuns]) scan(key, inputs);
  for (const { run, args } of [...newTasks, ...successors]) scan(run, args);
  for (const { run, output } of history) scan(run, output);
  for (const { run, variables } of keptVariables) scan(run, variables);
  for (const { run, json } of arrivals) scan(run, json);
  return [...uses.values()];
}
