import { messageOf } from '@stepwell/actions';
import { dropOldItemRuns, foldQueueCounts, listVacancies } from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import type { Engine } from '../engine.ts';
import type { Lookout } from '../scheduler/lookout.ts';
import { repeat } from '../waiting.ts';
import { fillPool } from './dispatch.ts';

const POLL_MS = 500;
/** Of each queue's script runs. */
const KEPT_RUNS = 1000;
const DROPPED_AT_ONCE = 1000;

/** Keeps pools' slots filled until `signal`. Any number of schedulers can do so at once. */
export async function watchPools(engine: Engine, signal: AbortSignal, lookout: Lookout): Promise<void> {
  const { db, log, notices } = engine;
  let nextTurn: NodeJS.Timeout | undefined;
  const filling = new Batcher<null, void>(async () => {
    if (signal.aborted) return;
    const vacancies = await listVacancies(db);
    const soonestMs = Math.min(...vacancies.map(({ inMs }) => inMs).filter((inMs) => inMs > 0));
    clearTimeout(nextTurn);
    if (soonestMs < POLL_MS) nextTurn = setTimeout(wake, Math.ceil(soonestMs)).unref();
    for (const { queue, inMs } of vacancies) {
      if (inMs > 0 || signal.aborted) continue;
      const hasStarted = await fillPool(engine, queue).catch((error) => log('warn', messageOf(error)));
      if (hasStarted) wake();
    }
  });
  // What fails after a notice fails again for the poll, which reports it.
  const wake = (): void => void filling.add(null).catch(() => {});
  const stopListening = notices.on('queues', wake);
  await repeat(
    log,
    signal,
    POLL_MS,
    lookout.when('pools', () => filling.add(null)),
  );
  stopListening();
}

export async function tidyQueues({ db }: Engine, signal: AbortSignal): Promise<void> {
  await foldQueueCounts(db);
  while (!signal.aborted && (await dropOldItemRuns(db, KEPT_RUNS, DROPPED_AT_ONCE)) === DROPPED_AT_ONCE);
}
