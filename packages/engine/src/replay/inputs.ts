import type { Limits, ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError, type Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';

/** Gives a run's inputs as another file takes them, or refuses that file. One that it no longer declares is no fault. */
export function checkInputsFit(program: Program, had: ValueMap, limits: Limits): ValueMap {
  const declared = new Map([...had].filter(([name]) => program.inputs.some((input) => input.name === name)));
  try {
    return checkInputs(program, declared, limits);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Refusal(`This file does not take the run's inputs: ${error.message.replaceAll('\n', '; ')}.`);
  }
}
