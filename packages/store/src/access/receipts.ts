import { sql } from 'kysely';
import { deleteSome } from '../retention/scope.ts';
import type { Db, Json } from '../tables/index.ts';

const RECEIPTS = 'stepwell.receipts';
const DROPPED_AT_ONCE = 100;

/**
 * Gives the answer of the earlier request with this id, and waits for one that is under way. If there is none, the id is
 * this transaction's, which must call `saveReceipt`. A receipt is kept for at least a week.
 */
export async function claimReceipt(db: Db, id: string): Promise<Json | null> {
  await deleteSome(db, 'receipts', sql`at < now() - interval '7 days'`, DROPPED_AT_ONCE);
  const insert = db.insertInto(RECEIPTS).values({ id, answer: null });
  const claim = insert.onConflict((conflict) => conflict.column('id').doUpdateSet({ id }));
  return (await claim.returning('answer').executeTakeFirstOrThrow()).answer;
}

export async function saveReceipt(db: Db, id: string, answer: Json): Promise<void> {
  await db.updateTable(RECEIPTS).set({ answer }).where('id', '=', id).execute();
}
