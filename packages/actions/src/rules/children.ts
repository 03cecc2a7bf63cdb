import { checkLimit, decode, encode, type Limits, ValueError, withoutWholeFloats } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import type { Ending, Failure, Outcome } from '@stepwell/machine';

/** The failure of a step whose child could not start. It throws an error again that is no such refusal. */
export function childRefusal(error: unknown): Failure {
  if (error instanceof InputError) return { code: 'invalid_arguments', message: error.message, isPermanent: true };
  if (error instanceof ValueError) return { code: error.code, message: error.message };
  throw error;
}

/** A child's end, as the outcome of the step that started it. */
export function childOutcome(
  ending: Ending,
  child: { readonly id: string; readonly workflow: string },
  limits: Limits,
): Outcome {
  const detailsJson = encode(new Map([['run', child.id]]));
  if (ending.status === 'cancelled') {
    const message = `the run ${child.id} of ${child.workflow} was cancelled`;
    return { kind: 'failure', failure: { code: 'cancelled', message, detailsJson, isPermanent: true } };
  }
  if (ending.status === 'failed') {
    const { code, message, status, isPermanent, isInDoubt, step } = ending.failure;
    const where = `${child.workflow}${step === undefined ? '' : `, step ${step}`}`;
    return {
      kind: 'failure',
      failure: { code, message: `${where}: ${message}`, status, detailsJson, isPermanent, isInDoubt },
    };
  }
  try {
    checkLimit(limits, 'valueBytes', Buffer.byteLength(ending.outputJson), `the output of ${child.workflow}`);
    const leaves = ending.leaves?.map((unseen) => ({ run: child.id, ...unseen }));
    return { kind: 'result', value: withoutWholeFloats(decode(ending.outputJson)), leaves };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return { kind: 'failure', failure: { code: 'limit', message: error.message, detailsJson } };
  }
}
