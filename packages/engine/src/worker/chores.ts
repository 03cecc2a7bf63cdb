import { doChore } from '@stepwell/actions';
import type { Value } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { type ClaimedTask, readItemResults } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { persist } from '../waiting.ts';

/** Does the work on rows that a task's arguments describe. While the database is away, it waits. */
export function performChore(
  engine: Engine,
  { run, args }: ClaimedTask,
  program: Program,
  signal: AbortSignal,
): Promise<Value> {
  const { db, log, files, windows, limits } = engine;
  const readResults = (ids: readonly number[]) => persist(log, signal, () => readItemResults(db, run, ids));
  return doChore(JSON.parse(args as string), { program, files, windows, limits, signal, readResults });
}
