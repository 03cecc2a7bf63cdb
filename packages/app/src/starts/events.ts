import { createHash } from 'node:crypto';
import { namedEvent, type RunOptions } from '@stepwell/engine';
import { describeName, InputError, isName } from '@stepwell/language';
import { addEvent, addReceipt } from '@stepwell/store';
import type { Context } from '../context.ts';
import { sha256 } from '../decisions/decide.ts';
import { Conflict } from '../errors.ts';
import { readLimited } from '../input.ts';

/** Resolves once the event is in Postgres. One id stores one event, and this says whether it is new. It starts only workflows of the caller's scope. */
export async function postEvent(
  { engine: { db, limits, notices }, asker: { id, actor }, scope }: Context,
  name: string,
  dataJson: string,
): Promise<boolean> {
  if (!isName('event', name)) throw new InputError(`an event's name is ${describeName('event')}`);
  const event = namedEvent(name, readLimited(dataJson, "the event's data", limits));
  const fingerprint = createHash('sha256').update(event.facts).digest('base64url');
  // An event for other workflows is another event, whatever its key.
  const receipt = scope ? sha256(JSON.stringify([scope.toSorted(), id])) : id;
  const earlier = await db.transaction().execute(async (transaction) => {
    const known = await addReceipt(transaction, receipt, fingerprint);
    const source = JSON.stringify({ lineage: { starters: [actor] } satisfies RunOptions['lineage'], scope });
    if (known === undefined) await addEvent(transaction, { ...event, depth: 0, source });
    return known;
  });
  if (earlier === fingerprint) return false;
  if (earlier !== undefined) throw new Conflict('The Idempotency-Key is that of an event with other content.');
  await notices.send(['events']);
  return true;
}
