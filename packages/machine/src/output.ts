import { bounded, type Value, ValueError } from '@stepwell/expressions';
import { conform, describeFault } from '@stepwell/language';
import type { Context } from './context.ts';
import type { Failure } from './failure.ts';
import { digest } from './replay/digest.ts';

export const digestOfOutput = ({ program }: Context): string | undefined =>
  program.output && digest(JSON.stringify(program.output));

/** Gives the output with its defaults, or says why the workflow's `output` refuses it. */
export function conformOutput({ program, world }: Context, given: Value): { value: Value; failure?: Failure } {
  if (!program.output) return { value: given };
  const { limits } = world;
  try {
    const { value, faults } = conform(program.output, given, { limits });
    if (faults.length === 0) return { value: bounded(value, limits) };
    const message = faults.map((fault) => describeFault('the output', fault)).join('\n');
    // A `return` in an item is the run's, so no `onError` may pass its failure over.
    return { value: given, failure: { code: 'invalid_output', message, isPermanent: true, isRunWide: true } };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return { value: given, failure: { code: error.code, message: error.message, isRunWide: true } };
  }
}
