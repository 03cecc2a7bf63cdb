import { formatDuration } from '@stepwell/language';
import type { ProgressStore } from '../action.ts';
import { ActionError } from '../errors.ts';
import { LONGEST_TIMER_MS } from '../timeout.ts';

function stepFellSilent(forMs: number): ActionError {
  return new ActionError({ code: 'timeout', message: `the step reported no progress for ${formatDuration(forMs)}` });
}

/**
 * Gives `work` a signal that also aborts when it has reported no progress for `silenceMs`. The clock starts when the action
 * reads its last progress, which is after its code has loaded. It stands still while the action waits for the store.
 */
export async function withSilence<T>(
  outer: AbortSignal,
  silenceMs: number | undefined,
  store: ProgressStore,
  work: (signal: AbortSignal, progress: ProgressStore) => Promise<T>,
): Promise<T> {
  if (silenceMs === undefined) return work(outer, store);
  const silent = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let holds = 0;
  const holding = async <Result>(use: Promise<Result>): Promise<Result> => {
    holds += 1;
    clearTimeout(timer);
    try {
      return await use;
    } finally {
      holds -= 1;
      if (holds === 0)
        timer = setTimeout(() => silent.abort(stepFellSilent(silenceMs)), Math.min(silenceMs, LONGEST_TIMER_MS));
    }
  };
  const progress = { read: () => holding(store.read()), write: (json?: string) => holding(store.write(json)) };
  try {
    return await work(AbortSignal.any([outer, silent.signal]), progress);
  } finally {
    holds += 1;
    clearTimeout(timer);
  }
}
