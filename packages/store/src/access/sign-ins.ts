import { sql } from 'kysely';
import type { Db, SignInRow } from '../tables/index.ts';

export type NewSignIn = Omit<SignInRow, 'created_at' | 'expires_at'>;

const NOW = sql<Date>`now()`;

/** Also drops the sign-ins that have expired, but for those that another transaction is dropping. */
export async function saveSignIn(db: Db, signIn: NewSignIn, lifetimeMs: number): Promise<void> {
  const expired = db.selectFrom('stepwell.sign_ins').select('id').where('expires_at', '<=', NOW);
  await db.deleteFrom('stepwell.sign_ins').where('id', 'in', expired.forUpdate().skipLocked()).execute();
  const expires_at = sql<Date>`now() + make_interval(secs => ${lifetimeMs / 1000})`;
  await db
    .insertInto('stepwell.sign_ins')
    .values({ ...signIn, expires_at })
    .execute();
}

const unexpired = (db: Db) => db.selectFrom('stepwell.sign_ins').selectAll().where('expires_at', '>', NOW);

export async function findSignIn(db: Db, hash: string): Promise<SignInRow | undefined> {
  return unexpired(db).where('hash', '=', hash).executeTakeFirst();
}

/** Newest first, without those whose stored token no longer counts. */
export async function listSignIns(db: Db, limit: number, before?: string): Promise<SignInRow[]> {
  const inForce = sql<boolean>`(kind <> 'token' or exists (
    select from stepwell.tokens where tokens.hash = basis and coalesce(tokens.expires_at > now(), true)))`;
  const query = unexpired(db).where(inForce).orderBy('id', 'desc').limit(limit);
  return (before ? query.where('id', '<', before) : query).execute();
}

/** Gives those that it has ended. */
export async function removeSignIns(db: Db, by: 'id' | 'hash' | 'name', value: string): Promise<SignInRow[]> {
  return db
    .deleteFrom('stepwell.sign_ins')
    .where(by, '=', value)
    .where('expires_at', '>', NOW)
    .returningAll()
    .execute();
}
