/** The longest delay that a Node timer takes; a longer one would fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `work` with a signal that aborts with `outer`, or with `expired()` after `timeoutMs`. With 0 it never starts. */
export async function withTimeout<T>(
  outer: AbortSignal,
  timeoutMs: number | undefined,
  expired: () => Error,
  work: (signal: AbortSignal, stopClock: () => void) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  if (timeoutMs === undefined) return work(outer, () => {});
  if (timeoutMs === 0) throw expired();

  const inner = new AbortController();
  const forward = (): void => inner.abort(outer.reason);
  outer.addEventListener('abort', forward);
  let timer: NodeJS.Timeout;
  const wait = (ms: number): void => {
    const isLast = ms <= LONGEST_TIMER_MS;
    timer = setTimeout(
      () => (isLast ? inner.abort(expired()) : wait(ms - LONGEST_TIMER_MS)),
      Math.min(ms, LONGEST_TIMER_MS),
    );
  };
  wait(timeoutMs);
  const stop = (): void => clearTimeout(timer);
  return work(inner.signal, stop).finally(() => {
    stop();
    outer.removeEventListener('abort', forward);
  });
}

/** Rejects as soon as `signal` aborts, and leaves `work` running. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
