import { ERRORS, type ErrorCode } from '@stepwell/contract';
import { TooManyContainers } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { StepwellError } from '@stepwell/sdk/errors';
import { DatabaseUnavailable, QueueError } from '@stepwell/store';

interface Details {
  /** The faults of a bad request. */
  readonly errors?: readonly { readonly field: string; readonly detail: string }[];
  /** The run that a limit has rejected. */
  readonly run?: string;
  readonly retryAfterSeconds?: number;
  /** Where it is not the code's usual one. */
  readonly status?: number;
}

/** A refusal with one of the contract's codes. */
export class Problem extends Error {
  readonly status: number;

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
    this.status = details.status ?? ERRORS[code];
  }

  toSdkError(): StepwellError {
    const { retryAfterSeconds, run, errors } = this.details;
    const retryAfterMs = retryAfterSeconds && retryAfterSeconds * 1000;
    return new StepwellError(this.message, this.status, this.code, retryAfterMs, run, errors);
  }
}

export class NotFound extends Error {
  override readonly name = 'NotFound';
}

// A checkpoint passes on only a Refusal, and takes any other error for a fault of the run's.
/** A refusal because of who asks. */
export class Forbidden extends Refusal {}
/** A request repeats the idempotency key of one with other content. */
export class Conflict extends Refusal {}

export function noSuchRun(id: string): never {
  throw new NotFound(`There is no run "${id}".`);
}

export function badRequest(errors: NonNullable<Details['errors']>): Problem {
  return new Problem('invalid_request', errors.map(({ field, detail }) => `${field}: ${detail}`).join('\n'), {
    errors,
  });
}

/** Subclasses come before their parents. */
const CODES = [
  [InputError, 'invalid_params'],
  [QueueError, 'invalid_params'],
  [TooManyContainers, 'too_large'],
  [NotFound, 'not_found'],
  [Forbidden, 'not_an_approver'],
  [Conflict, 'idempotency_conflict'],
  [Refusal, 'refused'],
] as const;

/** Undefined for an error that is Stepwell's own fault. */
export function toProblem(error: unknown): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof DatabaseUnavailable) return new Problem('unavailable', error.summary, { retryAfterSeconds: 1 });
  const [, code] = CODES.find(([kind]) => error instanceof kind) ?? [];
  const errors = error instanceof InputError ? error.errors : undefined;
  return code && new Problem(code, (error as Error).message, { errors });
}
