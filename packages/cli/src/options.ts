import { encode, parseJson, ValueError, withSuggestion } from '@stepwell/expressions';
import { UsageError } from './errors.ts';

export function readChoice<Choice extends string>(
  flag: string,
  given: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((known) => known === given);
  if (given === undefined || choice) return choice;
  throw new UsageError(withSuggestion(`${flag} is one of ${choices.join(', ')}`, given, choices));
}

export function readPayload(json: string): string {
  try {
    return encode(parseJson(json));
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new UsageError(`The payload is ${error.message}. Text needs JSON's quotes inside the shell's: '"text"'`);
  }
}
