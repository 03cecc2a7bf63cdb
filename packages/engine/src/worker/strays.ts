// Traces an error that nothing caught to the attempt that it came from. Following async context slows the whole process,
// so that is on only while a task runs that has been present at a crash.
import { AsyncLocalStorage } from 'node:async_hooks';
import { ActionError, messageOf } from '@stepwell/actions';

interface Traced {
  readonly abort: AbortController;
  isOver: boolean;
}

const current = new AsyncLocalStorage<Traced>();
let traced = 0;

/** The reason with which such an attempt is aborted. */
export class Stray extends ActionError {}

export async function tracingStrays<T>(abort: AbortController, work: () => Promise<T>): Promise<T> {
  const attempt = { abort, isOver: false };
  traced += 1;
  try {
    return await current.run(attempt, work);
  } finally {
    attempt.isOver = true;
    traced -= 1;
    if (traced === 0) current.disable();
  }
}

/** Call it in the handler of uncaught errors. It aborts the attempt that the error came from, and says whether there is one. */
export function blameStray(error: unknown): boolean {
  const attempt = current.getStore();
  if (!attempt || attempt.isOver) return false;
  const message = `its action threw an error that nothing caught: ${messageOf(error)}`;
  attempt.abort.abort(new Stray({ code: 'crashed', message }));
  return true;
}
