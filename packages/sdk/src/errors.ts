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
    /** The run that a limit has rejected. It is stored, and can be replayed. */
    readonly run?: string,
    /** The faults of a bad request, each with the path of its field, such as `inputs.size`. */
    readonly errors: readonly { readonly field: string; readonly detail: string }[] = [],
  ) {
    super(message);
  }
}

/** Reads the answer to a request that has failed. `who` has given it. */
export async function refusalOf(response: Response, who: string): Promise<StepwellError> {
  const { status, headers } = response;
  const text = await response.text();
  const problem = headers.get('content-type')?.startsWith('application/problem+json') ? JSON.parse(text) : {};
  const { detail = `${who} answered ${status}.`, code = 'http', run, errors } = problem;
  const retryAfterMs = headers.has('retry-after') ? Number(headers.get('retry-after')) * 1000 : undefined;
  return new StepwellError(detail, status, code, retryAfterMs, run, errors);
}

/** The answer to an operation that is sent only once has been lost. */
export class MayHaveBeenDone extends StepwellError {
  constructor(operation: string, { message, status, code }: Pick<StepwellError, 'message' | 'status' | 'code'>) {
    super(`${message}\n${operation} may have been done, so it is not sent again.`, status, code);
  }
}

/** A run has ended without completing. */
export class RunFailed extends Error {
  override readonly name = 'RunFailed';

  constructor(readonly run: RunSummary) {
    super(`Run ${run.id} of ${run.workflow} is ${run.status}${run.error ? `: ${run.error.message}` : '.'}`);
  }
}

/** For `catch` after a start. A run that a limit has rejected is stored all the same, and can be read like any other. */
export function unlessRejected(error: unknown): void {
  if (!(error instanceof StepwellError && error.run !== undefined)) throw error;
}
