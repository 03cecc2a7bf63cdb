import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@stepwell/actions';
import { DatabaseUnavailable, Superseded } from '@stepwell/store';
import type { Log } from './log.ts';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/** Repeats `work` for as long as the database is away, or until `closing`. */
export async function persist<T>(log: Log, closing: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof DatabaseUnavailable) || error instanceof Superseded || closing.aborted) throw error;
      log('warn', error.message);
      await sleep(pauseMs);
    }
  }
}

/**
 * Catches the error of work that nobody waits for, and that is made up for later. An outage of the database is not
 * logged, because heartbeats and checkpoints report it already.
 */
export function warnUnlessAway(log: Log, what: string): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof DatabaseUnavailable)) log('warn', `${what} failed: ${messageOf(error)}`);
  };
}

/** Does `work` now and after each pause, whatever it throws, until `signal`. Resolves when the last round is over. */
export async function repeat(
  log: Log,
  signal: AbortSignal,
  pauseMs: number,
  work: () => Promise<unknown>,
): Promise<void> {
  while (!signal.aborted) {
    await work().catch((error) => signal.aborted || log('warn', messageOf(error)));
    // The pause rejects only when the signal ends it.
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}

/** Waits for a promise to settle, but no longer than `ms`. Says whether it did. */
export function settlesWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const done = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(done, done);
  });
}
