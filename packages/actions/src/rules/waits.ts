// How the waits for a signal, a person, a lock and a throttle end.
import { checkLimit, fromPlain, type Limits, ValueError } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import type { Failure, Outcome } from '@stepwell/machine';

/** No server's `Retry-After` stops a throttle's key for longer. */
const LONGEST_PAUSE_MS = 24 * 60 * 60 * 1000;

/** `name` is the signal's name or the lock's key. */
export function waitTimedOut(kind: 'signal' | 'approval' | 'lock', name: string): Outcome {
  const messages = {
    signal: `the signal "${name}" did not come in time`,
    approval: 'nobody decided in time',
    lock: `the lock "${name}" was not free in time`,
  };
  return { kind: 'failure', failure: { code: 'timeout', message: messages[kind] } };
}

/** Throws an InputError if a signal may not carry this payload. */
export function checkPayload(payloadJson: string, limits: Limits): void {
  try {
    checkLimit(limits, 'valueBytes', Buffer.byteLength(payloadJson), 'the payload');
  } catch (error) {
    throw error instanceof ValueError ? new InputError(error.message) : error;
  }
}

export function approvalOutcome(isApproved: boolean, by: string, feedback: string | null): Outcome {
  if (isApproved) return { kind: 'result', value: fromPlain({ approved: true, by, feedback }) };
  const message = `${by} rejected it${feedback ? `: ${feedback}` : ''}`;
  const detailsJson = JSON.stringify({ by, feedback });
  return { kind: 'failure', failure: { code: 'rejected', message, isPermanent: true, detailsJson } };
}

/** How long this failure holds back all steps that share its step's throttle. */
export function throttlePauseMs({ retryAfterMs = 0 }: Failure): number {
  return Math.min(retryAfterMs, LONGEST_PAUSE_MS);
}
