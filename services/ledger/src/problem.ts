import { STATUS_CODES } from 'node:http';
import { Conflict, Forbidden, NotFound } from '@stepwell/app';
import { TooManyContainers } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { DatabaseUnavailable, QueueError } from '@stepwell/store';

/** A refusal, sent as an RFC 9457 problem document. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly more: object = {},
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(detail);
  }

  /** `message` and `error` repeat the detail where the callers of Deplite and Revka look for it. */
  document(): object {
    const { status, code, message } = this;
    return {
      type: 'about:blank',
      title: STATUS_CODES[status],
      status,
      detail: message,
      code,
      message,
      error: message,
      ...this.more,
    };
  }
}

export function badRequest(errors: readonly { field: string; detail: string }[]): Problem {
  return new Problem(400, 'invalid_request', errors.map(({ field, detail }) => `${field}: ${detail}`).join('\n'), {
    errors,
  });
}

/** Undefined for an error that is the service's own fault. */
export function toProblem(error: unknown, bodyLimit: number): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof InputError || error instanceof QueueError)
    return new Problem(400, 'invalid_params', error.message);
  if (error instanceof TooManyContainers) return new Problem(413, 'too_large', error.message);
  if (error instanceof NotFound) return new Problem(404, 'not_found', error.message);
  if (error instanceof Forbidden) return new Problem(403, 'not_an_approver', error.message);
  if (error instanceof Conflict) return new Problem(409, 'idempotency_conflict', error.message);
  if (error instanceof Refusal) return new Problem(409, 'refused', error.message);
  if (error instanceof DatabaseUnavailable)
    return new Problem(503, 'unavailable', error.summary, {}, { 'retry-after': '1' });
  const { statusCode = 500, message } = error as Error & { statusCode?: number };
  if (statusCode === 413)
    return new Problem(
      413,
      'too_large',
      `The body is over the limit of ${bodyLimit} bytes (limits.valueBytes plus limits.fileBytes).`,
    );
  return statusCode < 500 ? new Problem(statusCode, 'invalid_request', message) : undefined;
}
