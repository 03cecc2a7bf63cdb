import { MAX_DURATION_MS } from '../duration.ts';
import { JOB_RETRY } from '../keys/job.ts';
import type { RetryPolicy } from '../program.ts';
import type { Fields } from '../source/fields.ts';

const DEFAULT_DELAY_MS = 1000;

/** Reads the `retry` of a job file or of one of its steps. A delay of 0 counts as not given. */
export function readJobRetry(owner: Fields): RetryPolicy | undefined {
  const retry = owner.map('retry');
  if (!retry) return undefined;
  retry.only(JOB_RETRY);
  const initialMs = retry.durationMs('initial-delay-seconds', { mayBeZero: true }) ?? 0;
  const maxDelayMs = retry.durationMs('max-delay-seconds', { mayBeZero: true }) || MAX_DURATION_MS;
  if (initialMs > maxDelayMs) {
    retry.errorAtKey('max-delay-seconds', '"max-delay-seconds" is below "initial-delay-seconds"');
  }
  return {
    attempts: JOB_RETRY.read(retry, 'max-attempts') ?? 1,
    backoff: JOB_RETRY.read(retry, 'backoff') ?? 'fixed',
    delayMs: initialMs || DEFAULT_DELAY_MS,
    maxDelayMs,
  };
}
