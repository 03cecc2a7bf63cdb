import { checkBatchable, checkOptions, gatherEvent, gatheringKey, toDefinitionRow } from '@stepwell/engine';
import { encode, type Value, type ValueMap } from '@stepwell/expressions';
import { checkInputs, type Gather } from '@stepwell/language';
import { addReceipt, readClock, saveDefinition } from '@stepwell/store';
import { SENDER } from '../access/callers.ts';
import { sha256 } from '../decisions/decide.ts';
import type { Delivery } from './webhooks.ts';

/**
 * Stores a delivery with those that wait for the same run, and returns false for a repeat. `data` is its body in a batch,
 * and otherwise the inputs that it gives. Its headers are not stored.
 */
export async function gatherDelivery(delivery: Delivery, how: Gather, data: Value, ref?: string): Promise<boolean> {
  const { context, definition, webhook, facts } = delivery;
  const { engine, caller, idempotencyKey } = context;
  const [{ limits }, { program }] = [engine, definition];
  // The sender hears of its faults now, and a wrong delivery never replaces a sound one.
  checkOptions(program, { ref });
  if (how.kind === 'debounce') checkInputs(program, data as ValueMap, limits);
  else checkBatchable(data, limits);
  const key = gatheringKey(how, facts, { limits, now: Date.now() });

  const row = toDefinitionRow(definition);
  const lineage = caller === SENDER ? {} : { starters: [caller.name] };
  const arrival = { workflow: program.name, definition: row.hash, trigger: webhook, key, data, ref, depth: 0, lineage };
  const id = delivery.key ?? idempotencyKey;
  return engine.db.transaction().execute(async (db) => {
    const isRepeat = id !== undefined && (await addReceipt(db, sha256(encode([program.name, id])), 'webhook'));
    if (isRepeat) return false;
    await saveDefinition(db, row);
    await gatherEvent(db, limits, await readClock(db), how, { ...arrival, sender: caller.name });
    return true;
  });
}
