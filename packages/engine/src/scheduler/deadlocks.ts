import { deadlockFailure, findDeadlock } from '@stepwell/actions';
import { listLockWaits, listSlotWaits } from '@stepwell/store';
import type { Engine } from '../engine.ts';

/** Fails the child run or the step that joined a deadlock over slots and locks last, which lets the others go on. */
export async function breakDeadlock({ db, checkpointer, family }: Engine): Promise<void> {
  const waits = [
    ...(await listSlotWaits(db)).map((wait) => ({ ...wait, id: 0, lock: undefined })),
    ...(await listLockWaits(db)).map((wait) => ({ ...wait, lock: wait.key })),
  ];
  const last = findDeadlock(waits.filter(({ root }) => family === undefined || root === family));
  if (!last) return;
  const { run, id, root, lock } = last;
  await checkpointer.record({ kind: 'fail', run, id, root, state: 'waiting', failure: deadlockFailure(lock) });
}
