import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { ROLES, type Role } from '@stepwell/contract';
import { type Db, findToken, wasLimitedToken } from '@stepwell/store';
import { Problem } from '../errors.ts';

/** No token's name has a colon, so no user of the database can pass for a token. */
const LOCAL = 'local:';

/** A role, for all that there is or only for the workflows that match one of these globs. */
export interface Grant {
  readonly role: Role;
  readonly workflows?: readonly string[];
}

export interface Caller {
  /** A token's name, `admin`, `webhook`, `local:` and a user's name, or `user:` and a person's. */
  readonly name: string;
  /** The strongest role that it has anywhere. */
  readonly role: Role;
  /** Where it has which role. Without them, it has `role` everywhere. */
  readonly grants?: readonly Grant[];
  /** Of a person who has signed in. */
  readonly groups?: readonly string[];
  /** It is a command that has opened the database, or has reached the process that holds it. */
  readonly isCommand?: true;
}

/** Who asks for a change to a run. Asking for the same twice with one `id` changes it once. */
export interface Asker {
  readonly actor: string;
  readonly groups?: readonly string[];
  readonly id: string;
}

/** Whoever has sent a webhook's signature in place of a token. The handler verifies that signature. */
export const SENDER: Caller = { name: 'webhook', role: 'run' };

export const isLocal = (actor: string): boolean => actor.startsWith(LOCAL);

export const newToken = (): string => `sw_${randomBytes(32).toString('base64url')}`;

/** A token is 256 random bits, so a plain hash keeps it safe. */
export const hashToken = (token: string): string => createHash('sha256').update(token).digest('hex');

/** Throws where the token has expired. */
async function findHolder(db: Db, hash: string): Promise<Caller | undefined> {
  const stored = await findToken(db, hash);
  if (!stored) return undefined;
  const { name, role, workflows, expires_at, has_expired } = stored;
  if (has_expired) throw new Problem('token_invalid', `The token "${name}" expired at ${expires_at?.toISOString()}.`);
  return { name, role, grants: workflows ? [{ role, workflows }] : undefined };
}

/** The holder of the token with this hash. `ownToken` is the service's own, which is an admin's and is not stored. */
export async function identifyByHash(db: Db, ownToken: string, hash: string): Promise<Caller> {
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(hashToken(ownToken)))) return { name: 'admin', role: 'admin' };
  const caller = await findHolder(db, hash);
  if (!caller) throw new Problem('token_invalid', 'That token is not known, or has been revoked.');
  return caller;
}

export async function identify(db: Db, ownToken: string, token: string | undefined): Promise<Caller> {
  if (!token) throw new Problem('token_missing', 'This needs a token: send "Authorization: Bearer …".');
  return identifyByHash(db, ownToken, hashToken(token));
}

/**
 * Whoever can open the database may do anything in it, so a token gives the command a name and its limit to some
 * workflows, but no role. An unknown one is no fault, because it may be the service's own, but revoking a limited one
 * must not lift its limit.
 */
export async function localCaller(db: Db, user: string, token?: string): Promise<Caller> {
  const holder = token ? await findHolder(db, hashToken(token)) : undefined;
  if (token && !holder && (await wasLimitedToken(db, hashToken(token))))
    throw new Problem('token_invalid', 'The token in STEPWELL_TOKEN has been revoked or replaced.');
  const grants = holder?.grants?.map(({ workflows }): Grant => ({ role: 'admin', workflows }));
  return {
    name: holder && holder.role !== 'read' ? holder.name : LOCAL + user,
    role: 'admin',
    grants,
    isCommand: true,
  };
}

export const hasRole = (held: Role, needed: Role): boolean => ROLES.indexOf(held) >= ROLES.indexOf(needed);

export function requireRole({ role }: Pick<Caller, 'role'>, needed: Role, what = 'This'): void {
  if (hasRole(role, needed)) return;
  throw new Problem(
    'token_not_authorized',
    `${what} needs a token with the role "${needed}", and this one has "${role}".`,
  );
}
