import type { Value } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';

export class ActionError extends Error {
  constructor(
    readonly failure: Failure,
    /** Stands as the result where no retry follows. */
    readonly fallback?: Value,
  ) {
    super(failure.message);
  }
}

/** A failure that `retry` leaves alone. */
export function permanentError(code: string, message: string): ActionError {
  return new ActionError({ code, message, isPermanent: true });
}

export function invalidArguments(message: string): ActionError {
  return permanentError('invalid_arguments', message);
}

export function timedOut(what: string, afterMs: number): ActionError {
  return new ActionError({ code: 'timeout', message: `${what} timed out after ${formatDuration(afterMs)}` });
}

/** A host with several addresses fails once for each, in an AggregateError that has no message of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join(', ');
  return error instanceof Error ? error.message : String(error);
}
