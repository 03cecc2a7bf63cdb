import { setTimeout as sleep } from 'node:timers/promises';
import { checkWritable, DatabaseUnavailable, listReady } from '@stepwell/store';
import type { Engine } from './engine.ts';

// Each check gives the reason why a process is not ready, or undefined. Anyone may read a reason, so it names no server.

const ANSWER_WITHIN_MS = 2500;
/** A worker with a free slot takes a job well within this. */
export const STALL_MS = 10_000;

function faultOf(check: Promise<string | undefined>, usual: string): Promise<string | undefined> {
  const explain = (error: unknown): string => (error instanceof DatabaseUnavailable ? error.summary : usual);
  return Promise.race([check.catch(explain), sleep(ANSWER_WITHIN_MS, usual, { ref: false })]);
}

export async function whyUnreachable({ db, broker }: Engine, needsBroker: boolean): Promise<string | undefined> {
  const [ofDatabase, ofBroker] = await Promise.all([
    faultOf(
      checkWritable(db).then(() => undefined),
      'The database is away.',
    ),
    needsBroker ? whyNoBroker(broker) : undefined,
  ]);
  return ofDatabase ?? ofBroker;
}

export function whyNoBroker(broker: Engine['broker']): Promise<string | undefined> {
  const checked = broker
    .isFull()
    .then(async (isFull) => (isFull ? 'The job broker is out of memory.' : void (await broker.ping())));
  return faultOf(checked, 'The job broker is away.');
}

/** Whether an old job is next in one of these queues. A task whose job was lost is the scheduler's to mend. */
export async function hasOverdueJob({ db, broker, family }: Engine, queues: readonly string[]): Promise<boolean> {
  const next = (await listReady(db, STALL_MS, 1, family)).filter((task) => queues.includes(task.queue));
  return (await broker.lacking(next)).length < next.length;
}
