import { withSuggestion } from '@stepwell/expressions';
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

export function readLimit(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(given)) throw new UsageError('--limit must be a whole number from 1.');
  return Number(given);
}
