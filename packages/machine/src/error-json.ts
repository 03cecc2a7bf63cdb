import { encode } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { type Failure, failureAt, failureToValue, type StepFailure } from './failure.ts';
import { stepsByPath } from './program.ts';

/** A failure as it is stored and shown: what a workflow would catch, with its place in the file. */
export function errorJson(program: Program, failure: Failure & Partial<StepFailure>): string {
  const step = stepsByPath(program).get(failure.path ?? '');
  const located = failureAt(step ?? { name: '', path: '' }, failure);
  const error = failureToValue(located).set('code', located.code).set('message', located.message);
  // Nobody wrote the workflow around a script, and the message has the script's own line.
  const line = program.isScript ? undefined : step?.line;
  return encode(
    error
      .set('step', step?.name ?? null)
      .set('path', step?.path ?? null)
      .set('line', line ?? null),
  );
}
