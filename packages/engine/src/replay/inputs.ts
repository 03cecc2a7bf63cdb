import type { Limits } from '@stepwell/expressions';
import { changedInputs, checkInputs, InputError, type Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';

/** Refuses a corrected file whose `args` would have refused the run. An input that it no longer declares is no fault. */
export function checkInputsFit(original: Program, program: Program, inputs: unknown, limits: Limits): void {
  if (!(inputs instanceof Map) || changedInputs(original, program).length === 0) return;
  const declared = [...inputs].filter(([name]) => program.inputs.some((input) => input.name === name));
  try {
    checkInputs({ ...program, obstacles: [] }, new Map(declared), limits);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Refusal(`This file does not take the run's inputs: ${error.message.replaceAll('\n', '; ')}.`);
  }
}
