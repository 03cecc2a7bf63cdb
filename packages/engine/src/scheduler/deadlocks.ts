import { listSlotWaits, type SlotWait } from '@stepwell/store';
import type { Engine } from '../engine.ts';

const FAILURE = {
  code: 'deadlock',
  message:
    'every concurrency slot that it could get is held by a run which waits for it, or for another run that is stuck so',
  isPermanent: true,
};

/** The waits that can never end: each holder of their key is itself above such a wait. */
function deadlocked(waits: readonly SlotWait[]): readonly SlotWait[] {
  const blocked = new Set(waits.flatMap(({ above }) => above));
  const stuck = waits.filter(({ holders }) => holders.every((holder) => blocked.has(holder)));
  if (stuck.length < waits.length) return deadlocked(stuck);
  // A wait that holds nobody up is only queued behind the deadlock.
  const holders = new Set(stuck.flatMap((wait) => wait.holders));
  return stuck.filter(({ above }) => above.some((run) => holders.has(run)));
}

/** Fails the child run that joined a deadlock last, which lets the others go on. */
export async function breakDeadlock({ db, checkpointer, family }: Engine): Promise<void> {
  const waits = (await listSlotWaits(db)).filter(({ root }) => family === undefined || root === family);
  const [last] = deadlocked(waits).toSorted((a, b) => b.arrival - a.arrival);
  if (last)
    await checkpointer.record({
      kind: 'fail',
      run: last.run,
      id: 0,
      root: last.root,
      state: 'waiting',
      failure: FAILURE,
    });
}
