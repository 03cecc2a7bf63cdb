import { evaluate, ValueError } from '@stepwell/expressions';
import { MAX_DURATION_MS, type RetryPolicy } from '@stepwell/language';
import type { Context } from './context.ts';
import { failureAt, failureToValue, type StepFailure } from './failure.ts';
import { BranchScope } from './scope.ts';
import type { Branch } from './state/branch.ts';

/** No policy repeats these: a limit would be met again, and the other two have had the attempts that they may have. */
const FINAL_CODES = ['limit', 'interrupted', 'crashed'];
/** Spreads out the retries of a fan-out whose items all failed at once. */
const JITTER = 0.1;

export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** How long to wait before another attempt, or undefined where there is none. `attempt` has just failed. */
export function retryDelayMs(
  context: Context,
  branch: Branch,
  policy: RetryPolicy | undefined,
  attempt: number,
  failure: StepFailure,
): number | undefined {
  if (!policy || attempt >= policy.attempts || !wantsRetry(context, branch, policy, failure)) return undefined;
  const factor = { fixed: 1, linear: attempt, exponential: 2 ** Math.min(attempt - 1, 64) }[policy.backoff];
  const backOffMs = Math.min(policy.delayMs * factor * (1 + JITTER * context.world.random()), policy.maxDelayMs);
  return Math.min(Math.round(Math.max(backOffMs, failure.retryAfterMs ?? 0)), MAX_DURATION_MS);
}

function wantsRetry(context: Context, branch: Branch, { when }: RetryPolicy, failure: StepFailure): boolean {
  if (FINAL_CODES.includes(failure.code)) return false;
  const { isPermanent, status = 0 } = failure;
  if (!when) return !isPermanent && (status < 400 || isRetryableStatus(status));
  try {
    return Boolean(evaluate(when, new BranchScope(context, branch, new Map([['error', failureToValue(failure)]]))));
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    // The step's own failure goes on; the history shows why it was not retried.
    const cause = { code: error.code, message: `"when" could not decide on a retry: ${error.message}` };
    const where = { name: failure.step, path: failure.path };
    context.noteFailure(branch, failureAt(where, cause));
    return false;
  }
}
