import type { RunSummary } from './types.ts';

/** The service refused a request, or, with the status 0, could not be reached. */
export class StepwellError extends Error {
  override readonly name = 'StepwellError';

  constructor(
    message: string,
    readonly status: number,
    readonly code: string,
    /** How long a limit asks you to wait. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** A run has ended without completing. */
export class RunFailed extends Error {
  override readonly name = 'RunFailed';

  constructor(readonly run: RunSummary) {
    super(`Run ${run.id} of ${run.workflow} is ${run.status}${run.error ? `: ${run.error.message}` : '.'}`);
  }
}
