import { STATUS_CODES } from 'node:http';
import { Problem, toProblem } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import type { FastifyReply } from 'fastify';

/** The refusal that an error stands for. One that is the service's own fault is logged, and the caller learns no more. */
export function explain({ limits, log }: Engine, error: unknown): Problem {
  const known = toProblem(error);
  if (known) return known;
  const { statusCode: status = 500, message, stack } = error as Error & { statusCode?: number };
  if (status === 413) {
    const bytes = limits.valueBytes + limits.fileBytes;
    return new Problem(
      'too_large',
      `The body is over the limit of ${bytes} bytes (limits.valueBytes plus limits.fileBytes).`,
    );
  }
  if (status < 500) return new Problem('invalid_request', message, { status });
  log('error', `A request failed: ${stack}`);
  return new Problem('internal', "The request failed; the service's log says why.");
}

/** Sends an RFC 9457 problem document. `message` and `error` repeat the detail where the callers of Deplite and Revka look. */
export function sendProblem(reply: FastifyReply, { status, code, message, details }: Problem): void {
  const { errors, run, retryAfterSeconds } = details;
  if (retryAfterSeconds !== undefined) reply.header('retry-after', retryAfterSeconds);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  // The rest of the body may be unread, and of any size.
  if (status === 413) reply.header('connection', 'close');
  const document = {
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    detail: message,
    code,
    message,
    error: message,
  };
  reply
    .code(status)
    .type('application/problem+json')
    .send(JSON.stringify({ ...document, errors, run }));
}
