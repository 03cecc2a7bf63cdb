import { setTimeout as sleep } from 'node:timers/promises';
import { hasDueGatherings, hasEvents, listDueHandOvers, msToNextTick } from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import type { Engine } from '../engine.ts';
import type { Lookout } from '../scheduler/lookout.ts';
import { repeat } from '../waiting.ts';
import { fireSchedules } from './cron.ts';
import { dispatchEvents } from './dispatch.ts';
import { fireGatherings } from './gatherings.ts';
import { handOverAll } from './run-lines.ts';

const POLL_MS = 500;
/** Between two looks at a schedule that another scheduler may be firing. */
const LEAST_PAUSE_MS = 10;
const HAND_OVERS_AT_ONCE = 50;
/** A run that signals were handed to may soon have more to hand on, so it is looked for this often, this many times. */
const HAND_OVER_LOOKS = { pauseMs: 25, count: 20 };

/**
 * Starts the runs of schedules, events and unread signals until `signal`. Any number of schedulers can do so at once. `mayFire` is asked
 * whenever something is due, and says whether the published workflows are up to date.
 */
export async function watchTriggers(
  engine: Engine,
  signal: AbortSignal,
  lookout: Lookout,
  mayFire: () => Promise<boolean>,
): Promise<void> {
  const { db, log, notices } = engine;
  const startedAt = performance.now();
  const keepTime = async (): Promise<void> => {
    while (!signal.aborted) {
      const inMs = (await msToNextTick(db)) ?? POLL_MS;
      if (inMs <= 0) {
        if (!(await mayFire())) return;
        await fireSchedules(engine, performance.now() - startedAt);
      }
      await sleep(Math.min(Math.max(inMs, LEAST_PAUSE_MS), POLL_MS), undefined, { signal });
    }
  };

  const draining = new Batcher<null, void>(async () => {
    while (!signal.aborted && (await hasEvents(db)) && (await mayFire()) && (await dispatchEvents(engine)));
  });
  const endGatherings = async (): Promise<void> => {
    while (!signal.aborted && (await hasDueGatherings(db)) && (await mayFire()) && (await fireGatherings(engine)));
  };
  const handSignalsOn = async (): Promise<void> => {
    for (let looks = 1; looks > 0 && !signal.aborted; looks -= 1) {
      const due = await listDueHandOvers(db, HAND_OVERS_AT_ONCE);
      if (due.length > 0 && (await mayFire())) {
        await handOverAll(engine, due);
        looks = HAND_OVER_LOOKS.count;
      } else if (looks > 1) await sleep(HAND_OVER_LOOKS.pauseMs, undefined, { signal });
    }
  };
  // What fails after a notice fails again for the poll, which reports it.
  const stopListening = notices.on('events', () => draining.add(null).catch(() => {}));
  const loops = [
    lookout.when('schedules', keepTime),
    lookout.when('events', () => draining.add(null)),
    lookout.when('gatherings', endGatherings),
    lookout.when('handOvers', handSignalsOn),
  ];
  await Promise.all(loops.map((work) => repeat(log, signal, POLL_MS, work)));
  stopListening();
}
