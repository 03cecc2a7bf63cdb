import type { Updates } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { awaitEnds } from './endings.ts';
import { getRun } from './find.ts';
import { toAttemptView, toLogView, toRunView } from './views.ts';

/** The rows of history and logs that one call looks at. */
const PAGE = 1000;
const POLL_MS = 250;
const KEEP_ALIVE_MS = 15_000;

/**
 * What has happened since `cursor`; without one, from now on. Where the caller has caught up with an unfinished run,
 * it first waits `waitMs`, or less if the run ends.
 */
export async function readUpdates(
  engine: Engine,
  id: string,
  cursor: number | undefined,
  waitMs: number,
): Promise<Updates> {
  const { db } = engine;
  let run = await getRun(engine, id);
  const from = cursor ?? run.last_entry;
  if (waitMs > 0 && !run.finished_at && run.last_entry - from < PAGE) {
    await awaitEnds(engine, [id], waitMs);
    run = await getRun(engine, id);
  }
  const upTo = Math.min(run.last_entry, from + PAGE);
  const attempts = upTo > from ? await store.listNotableAttempts(db, run.key, from, upTo) : [];
  const logs = upTo > from ? await store.listLogs(db, run.key, from, upTo) : [];
  const page = { attempts: attempts.map(toAttemptView), logs: logs.map(toLogView) };
  // Trimming can leave millions of entries empty, which nobody should have to page through.
  const next = upTo < run.last_entry ? await store.findNextEntry(db, run.key, upTo) : undefined;
  const reached = next === undefined ? upTo : Math.min(next - 1, run.last_entry);
  return { run: toRunView(run, engine.traceUrl), ...page, cursor: reached, hasMore: reached < run.last_entry };
}

/** Server-sent events. Each attempt and log line has its entry as its id, so a caller that comes back misses and repeats none. */
export async function* streamUpdates({ engine, signal }: Context, id: string, from: number): AsyncGenerator<string> {
  let [told, sentAt] = ['', performance.now()];
  for (let cursor = from, waitMs = 0; !signal.aborted; waitMs = POLL_MS) {
    const { run, attempts, logs, hasMore, ...next } = await readUpdates(engine, id, cursor, waitMs);
    const entries = [...attempts, ...logs].sort((a, b) => a.entry - b.entry);
    const parts = entries.map(
      (one) => `id: ${one.entry}\nevent: ${'level' in one ? 'log' : 'attempt'}\ndata: ${stringifyExact(one)}\n\n`,
    );
    const [summary, isOver] = [stringifyExact(run), run.finishedAt !== null && !hasMore];
    if (!hasMore && summary !== told)
      parts.push(`id: ${next.cursor}\nevent: ${isOver ? 'end' : 'run'}\ndata: ${summary}\n\n`);
    if (!hasMore) told = summary;
    if (parts.length > 0 || performance.now() - sentAt > KEEP_ALIVE_MS) {
      yield parts.join('') || ':\n\n';
      sentAt = performance.now();
    }
    if (isOver) return;
    cursor = next.cursor;
  }
}
