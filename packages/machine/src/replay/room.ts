import { type Limits, nameLimit, sizeOf } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { Refusal } from './checks.ts';
import { layoutOf } from './layout.ts';
import { toReopened } from './parking.ts';
import type { Prepared } from './prepare.ts';
import type { Restart } from './replay.ts';

/**
 * Items that go on where they stopped are all in the run's variables at once. This refuses them before anything changes.
 * The replay itself applies no limit to them, because an error in a child's checkpoint would end its whole family.
 */
export function checkRoom(
  run: { readonly program: Program; readonly state: State },
  prepared: Prepared,
  restart: Pick<Restart, 'from' | 'variables'> | undefined,
  limits: Limits,
): void {
  const { isInPlace, isKept } = layoutOf(run, prepared, restart);
  const stored = prepared.chosen.filter(isInPlace);
  if (stored.length === 0) return;
  // Each is measured alone, since a map around them would be one level more than the deepest may have.
  let bytes = 0;
  for (const value of restart?.variables.values() ?? []) bytes += sizeOf(value);
  for (const [name, value] of run.state.variables.of(ROOT)) if (isKept(name)) bytes += sizeOf(value);
  for (const item of stored) bytes += sizeOf(toReopened(item));
  if (bytes <= limits.variablesBytes) return;
  throw new Refusal(
    `The items to replay would together go over ${nameLimit(limits, 'variablesBytes')}. Raise it, or replay some of them with --item, --stage or --cause.`,
  );
}
