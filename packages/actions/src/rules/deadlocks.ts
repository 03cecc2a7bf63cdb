import type { Failure } from '@stepwell/machine';

/** A wait for a lock or a concurrency slot that is full. */
interface Wait {
  /** Later waits have higher numbers. */
  readonly arrival: number;
  /** Who holds what it waits for. */
  readonly holders: readonly string[];
  /** The holders that cannot let go until this wait has ended. */
  readonly above: readonly string[];
}

/** The wait to fail so that the others can go on: the last one that joined a deadlock, if there is any. */
export function findDeadlock<T extends Wait>(waits: readonly T[]): T | undefined {
  const blocked = new Set(waits.flatMap(({ above }) => above));
  const stuck = waits.filter(({ holders }) => holders.every((holder) => blocked.has(holder)));
  if (stuck.length < waits.length) return findDeadlock(stuck);
  // A wait that holds nobody up is only queued behind the deadlock.
  const holders = new Set(stuck.flatMap((wait) => wait.holders));
  return stuck.filter(({ above }) => above.some((one) => holders.has(one))).sort((a, b) => b.arrival - a.arrival)[0];
}

/** Without `lock`, the wait was for a concurrency slot. */
export function deadlockFailure(lock: string | undefined): Failure {
  const wanted = lock === undefined ? 'every concurrency slot that it could get' : `the lock "${lock}"`;
  const message = `${wanted} is held by a run or a step that waits for this one, or for another that is stuck so`;
  return { code: 'deadlock', message, isPermanent: true };
}
