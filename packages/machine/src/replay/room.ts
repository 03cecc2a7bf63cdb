// Items that go on where they stopped are all in the run's variables at once.
import { type Limits, nameLimit, sizeOf } from '@stepwell/expressions';
import { Refusal } from './checks.ts';
import type { Prepared } from './prepare.ts';

export function noRoom(limits: Limits): Refusal {
  return new Refusal(
    `The items to replay would together go over ${nameLimit(limits, 'variablesBytes')}. Raise it, or replay some of them with --item, --stage or --cause.`,
  );
}

/** Refuses, before anything changes, items that could not fit even in a run without other variables. */
export function checkRoom({ chosen, onward }: Prepared, limits: Limits): void {
  if (onward) return;
  const bytes = chosen.reduce(
    (sum, { parked, variables }) => sum + JSON.stringify(parked).length + sizeOf(variables),
    0,
  );
  if (bytes > limits.variablesBytes) throw noRoom(limits);
}
