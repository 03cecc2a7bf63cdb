import type { Value } from '@stepwell/expressions';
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

export function invalidArguments(message: string): ActionError {
  return new ActionError({ code: 'invalid_arguments', message, isPermanent: true });
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join(', ');
  return error instanceof Error ? error.message : String(error);
}
