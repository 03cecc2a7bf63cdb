import { claimReceipt, type Db, saveReceipt } from '@stepwell/store';
import type { Context } from './context.ts';
import { sha256 } from './decisions/decide.ts';

/**
 * Makes a change in a transaction, once for each caller, idempotency key and `request`. A repeat changes nothing, and gets
 * the first result, which must be plain JSON. A refusal leaves no receipt. `change` must use only the `db` that it is given.
 */
export function countOnce<Result>(
  { engine, asker, idempotencyKey }: Context,
  request: readonly [name: string, ...input: unknown[]],
  change: (db: Db) => Promise<Result>,
): Promise<Result> {
  return engine.db.transaction().execute(async (db) => {
    if (idempotencyKey === undefined) return change(db);
    const id = sha256(JSON.stringify([asker.actor, idempotencyKey, request]));
    const earlier = await claimReceipt(db, id);
    if (earlier !== null) return JSON.parse(earlier).result;
    const result = await change(db);
    await saveReceipt(db, id, JSON.stringify({ result }));
    return result;
  });
}
