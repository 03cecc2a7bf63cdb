import { sql } from 'kysely';
import { Prepared } from '../sql/rows.ts';
import { lookingUpTogether } from '../sql/together.ts';
import type { Db, TokenRow } from '../tables/index.ts';

/** Replaces a token of the same name, and gives that. Call it in a transaction. */
export async function saveToken(db: Db, token: Omit<TokenRow, 'created_at'>): Promise<TokenRow | undefined> {
  await sql`select pg_advisory_xact_lock(hashtext('stepwell.tokens'), hashtext(${token.name}))`.execute(db);
  const replaced = await removeToken(db, token.name);
  await db.insertInto('stepwell.tokens').values(token).execute();
  return replaced;
}

type FoundToken = TokenRow & { has_expired: boolean };

const HASHED = new Prepared<FoundToken>(sql`
  select *, coalesce(expires_at <= now(), false) as has_expired from stepwell.tokens
  where hash = any((select ${null}::text[])::text[])`);
const findHashed = lookingUpTogether(
  (db, hashes) => HASHED.execute(db, [hashes]),
  ({ hash }) => hash,
);

export async function findToken(db: Db, hash: string): Promise<FoundToken | undefined> {
  return (await findHashed(db, [hash]))[0];
}

export async function listTokens(db: Db): Promise<TokenRow[]> {
  return db.selectFrom('stepwell.tokens').selectAll().orderBy('name').execute();
}

/** Call it in a transaction. */
export async function removeToken(db: Db, name: string): Promise<TokenRow | undefined> {
  const removed = await db.deleteFrom('stepwell.tokens').where('name', '=', name).returningAll().executeTakeFirst();
  if (removed?.workflows) await db.insertInto('stepwell.revoked_tokens').values({ hash: removed.hash }).execute();
  return removed;
}

/** Whether this was a limited token that has been revoked or replaced. */
export async function wasLimitedToken(db: Db, hash: string): Promise<boolean> {
  return (await db.selectFrom('stepwell.revoked_tokens').selectAll().where('hash', '=', hash).execute()).length > 0;
}
