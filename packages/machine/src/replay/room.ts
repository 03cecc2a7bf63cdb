import { type Limits, nameLimit, sizeOf } from '@stepwell/expressions';
import { HIDDEN, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { Refusal } from './checks.ts';
import type { Prepared } from './prepare.ts';
import type { Restart } from './replay.ts';
import { isSealedOff } from './sealed.ts';

/**
 * Items that go on where they stopped are all in the run's variables at once. This refuses them before anything changes.
 * The replay itself applies no limit to them, because an error in a child's checkpoint would end its whole family.
 */
export function checkRoom(
  { variables }: State,
  { chosen, isSealed }: Prepared,
  restart: Pick<Restart, 'from' | 'variables'> | undefined,
  limits: Limits,
): void {
  const stored = restart ? chosen.filter(({ path }) => isSealedOff({ from: restart.from, isSealed }, path)) : chosen;
  if (stored.length === 0) return;
  // Of what a pass keeps, only the results of batches are large.
  const stays = (name: string): boolean =>
    restart ? name.startsWith(HIDDEN.untaken('')) : !name.startsWith(HIDDEN.reopened(''));
  let bytes = 0;
  for (const value of restart?.variables.values() ?? []) bytes += sizeOf(value);
  for (const [name, value] of variables.of(ROOT)) if (stays(name)) bytes += sizeOf(value);
  for (const item of stored) bytes += Buffer.byteLength(JSON.stringify(item.parked)) + sizeOf(item.variables);
  if (bytes <= limits.variablesBytes) return;
  throw new Refusal(
    `The items to replay would together go over ${nameLimit(limits, 'variablesBytes')}. Raise it, or replay some of them with --item, --stage or --cause.`,
  );
}
