import * as store from '@stepwell/store';
import type { Installation } from '../context.ts';
import { newId, notFound, textToJson, toJson } from './basics.ts';
import { type Run, toRun } from './views.ts';

export async function startRun(
  { engine: { db } }: Installation,
  workflow: string,
  { source, metadata }: { source?: string; metadata?: unknown },
): Promise<Run> {
  const run: store.TrackedRunRow = {
    ...{ id: newId(), workflow, status: 'running', started_at: await store.readClock(db), finished_at: null },
    ...{ source: textToJson(source), last_error: null, metadata: toJson(metadata) },
  };
  await store.addTrackedRun(db, run);
  return toRun(run);
}

/** Its items stay as they are. A cancel comes from a person, and keeps the metadata that the script wrote. */
export async function endRun(
  { engine }: Installation,
  id: string,
  status: Exclude<Run['status'], 'running'>,
  { error, metadata }: { error?: string; metadata?: unknown },
): Promise<Run> {
  const end = { status, last_error: textToJson(error), ...(status !== 'cancelled' && { metadata: toJson(metadata) }) };
  return toRun((await store.endTrackedRun(engine.db, id, end)) ?? notFound(`run "${id}"`));
}
