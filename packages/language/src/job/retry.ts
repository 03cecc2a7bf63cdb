import { MAX_DURATION_MS } from '../duration.ts';
import type { RetryPolicy } from '../program.ts';
import type { Fields } from '../source/fields.ts';

const MAX_ATTEMPTS = 20;
const DEFAULT_DELAY_MS = 1000;

/** Reads the `retry` of a job file or of one of its steps. A delay of 0 counts as not given. */
export function readJobRetry(owner: Fields): RetryPolicy | undefined {
  const retry = owner.map('retry');
  if (!retry) return undefined;
  retry.only(['max-attempts', 'backoff', 'initial-delay-seconds', 'max-delay-seconds']).require('max-attempts');
  const initialMs = retry.durationMs('initial-delay-seconds', { mayBeZero: true }) ?? 0;
  const maxDelayMs = retry.durationMs('max-delay-seconds', { mayBeZero: true }) || MAX_DURATION_MS;
  if (initialMs > maxDelayMs) {
    retry.diagnostics.error(
      retry.keyOffset('max-delay-seconds'),
      '"max-delay-seconds" is below "initial-delay-seconds"',
    );
  }
  return {
    attempts: retry.integer('max-attempts', 1, MAX_ATTEMPTS) ?? 1,
    backoff: retry.oneOf('backoff', ['fixed', 'linear', 'exponential']) ?? 'fixed',
    delayMs: initialMs || DEFAULT_DELAY_MS,
    maxDelayMs,
  };
}
