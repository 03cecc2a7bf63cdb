import { type Engine, settlesWithin } from '@stepwell/engine';
import { readHaveEnded } from '@stepwell/store';

/** A notice can be lost, so Postgres is asked this often too. */
const POLL_MS = 1000;

/** Waits until all of these runs have ended or one is missing, but no longer than `waitMs`, or than a poll after `signal`. */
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
      const asked = [...open];
      const found = await readHaveEnded(db, asked);
      if (found.length < asked.length) return;
      for (const { id, has_ended } of found) if (has_ended) open.delete(id);
      if (open.size > 0) await settlesWithin(Math.min(POLL_MS, giveUpAt - performance.now()), allEnded);
    } while (open.size > 0 && performance.now() < giveUpAt && !signal?.aborted);
  } finally {
    for (const stopListening of listeners) stopListening();
  }
}
