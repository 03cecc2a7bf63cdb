// How the waits for a signal, a person, a lock and a throttle end.
import { checkLimit, decode, fromPlain, type Limits, ValueError } from '@stepwell/expressions';
import { conformSignal, faultOfSignalName, InputError, type Program } from '@stepwell/language';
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

/** Ends a wait at once if the workflow takes no signal of its name, since none could ever come. */
export function refuseWait(program: Program, name: string): Outcome | undefined {
  const message = faultOfSignalName(program, name);
  return message ? { kind: 'failure', failure: { code: 'invalid_arguments', message, isPermanent: true } } : undefined;
}

/**
 * What a wait gives for a signal. It was checked when it came, but the run may have another definition by now, or be the
 * next of its line. The failure then holds the payload, which is stored nowhere else.
 */
export function signalOutcome(program: Program, name: string, payloadJson: string, limits: Limits): Outcome {
  try {
    return { kind: 'result', value: conformSignal(program, name, decode(payloadJson), limits) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const detailsJson = `{"payload":${payloadJson}}`;
    return { kind: 'failure', failure: { code: 'invalid_signal', message: error.message, detailsJson } };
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
