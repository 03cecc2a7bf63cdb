import { setTimeout as sleep } from 'node:timers/promises';
import { checkWritable, DatabaseUnavailable, listReady } from '@stepwell/store';
import type { Engine } from './engine.ts';

// Each check gives the reason why a process is not ready, or undefined. Anyone may read a reason, so it names no server.

const ANSWER_WITHIN_MS = 2500;
/** A worker with a free slot takes a job well within this. */
export const STALL_MS = 10_000;

function faultOf(check: Promise<void>, usual: string): Promise<string | undefined> {
  const explain = (error: unknown): string => (error instanceof DatabaseUnavailable ? error.summary : usual);
  return Promise.race([check.then(() => undefined, explain), sleep(ANSWER_WITHIN_MS, usual, { ref: false })]);
}

export async function whyUnreachable({ db, queue }: Engine, needsQueue: boolean): Promise<string | undefined> {
  const [ofDatabase, ofQueue] = await Promise.all([
    faultOf(checkWritable(db), 'The database is away.'),
    needsQueue ? faultOf(queue.ping(), 'The queue is away.') : undefined,
  ]);
  return ofDatabase ?? ofQueue;
}

/** Whether an old job is next in one of these queues. A task whose job was lost is the scheduler's to mend. */
export async function hasOverdueJob({ db, queue, family }: Engine, queues: readonly string[]): Promise<boolean> {
  const next = (await listReady(db, STALL_MS, 1, family)).filter((task) => queues.includes(task.queue));
  return (await queue.lacking(next)).length < next.length;
}
