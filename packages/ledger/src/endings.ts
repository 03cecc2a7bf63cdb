import { type Engine, settlesWithin } from '@stepwell/engine';
import { listUnfinished } from '@stepwell/store';

/** A notice can be lost, so Postgres is asked this often too. */
const POLL_MS = 1000;

/** Waits until none of these runs is unfinished, but no longer than `waitMs`, or than a poll after `signal`. */
export async function awaitEnds(
  { db, notices }: Engine,
  ids: readonly string[],
  waitMs: number,
  signal?: AbortSignal,
): Promise<void> {
  if (waitMs <= 0) return;
  const giveUpAt = performance.now() + waitMs;
  const open = new Set(ids);
  let wake = (): void => {};
  const allEnded = new Promise<void>((resolve) => {
    wake = resolve;
  });
  const listeners = Array.from(open, (id) =>
    notices.on(`ended ${id}`, () => open.delete(id) && open.size === 0 && wake()),
  );
  try {
    do {
      const unfinished = new Set(await listUnfinished(db, [...open]));
      for (const id of open) if (!unfinished.has(id)) open.delete(id);
      if (open.size > 0) await settlesWithin(Math.min(POLL_MS, giveUpAt - performance.now()), allEnded);
    } while (open.size > 0 && performance.now() < giveUpAt && !signal?.aborted);
  } finally {
    for (const stopListening of listeners) stopListening();
  }
}
