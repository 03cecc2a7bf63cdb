import { sql } from 'kysely';
import type { Db, TokenRow } from '../tables/index.ts';

/** A token of the same name is replaced. */
export async function saveToken(db: Db, token: Omit<TokenRow, 'created_at'>): Promise<void> {
  const replacing = { ...token, created_at: new Date() };
  await db
    .insertInto('stepwell.tokens')
    .values(token)
    .onConflict((conflict) => conflict.column('name').doUpdateSet(replacing))
    .execute();
}

export async function findToken(db: Db, hash: string): Promise<(TokenRow & { has_expired: boolean }) | undefined> {
  const hasExpired = sql<boolean>`coalesce(expires_at <= now(), false)`.as('has_expired');
  return db.selectFrom('stepwell.tokens').selectAll().select(hasExpired).where('hash', '=', hash).executeTakeFirst();
}

export async function listTokens(db: Db): Promise<TokenRow[]> {
  return db.selectFrom('stepwell.tokens').selectAll().orderBy('name').execute();
}

export async function removeToken(db: Db, name: string): Promise<boolean> {
  return (await db.deleteFrom('stepwell.tokens').where('name', '=', name).returning('name').execute()).length > 0;
}
