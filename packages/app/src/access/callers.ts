import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { ROLES, type Role } from '@stepwell/contract';
import { type Db, findToken } from '@stepwell/store';
import { Problem } from '../errors.ts';

/** No token's name has a colon, so no user of the database can pass for a token. */
const LOCAL = 'local:';

export interface Caller {
  /** A token's name, `admin`, `webhook`, or `local:` and a user's name. */
  readonly name: string;
  readonly role: Role;
  /** It is a command that has opened the database, or has reached the process that holds it. */
  readonly isCommand?: true;
}

/** Who asks for a change to a run. Asking for the same twice with one `id` changes it once. */
export interface Asker {
  readonly actor: string;
  readonly id: string;
}

/** Whoever has sent a webhook's signature in place of a token. The handler verifies that signature. */
export const SENDER: Caller = { name: 'webhook', role: 'run' };

export const isLocal = (actor: string): boolean => actor.startsWith(LOCAL);

export const newToken = (): string => `sw_${randomBytes(32).toString('base64url')}`;

/** A token is 256 random bits, so a plain hash keeps it safe. */
export const hashToken = (token: string): string => createHash('sha256').update(token).digest('hex');

/** `ownToken` is the service's own, which is an admin's and is not stored. */
export async function identify(db: Db, ownToken: string, token: string | undefined): Promise<Caller> {
  if (!token) throw new Problem('token_missing', 'This needs a token: send "Authorization: Bearer …".');
  const hash = hashToken(token);
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(hashToken(ownToken)))) return { name: 'admin', role: 'admin' };
  const caller = await findToken(db, hash);
  if (!caller) throw new Problem('token_invalid', 'That token is not known, or has been revoked.');
  return caller;
}

/**
 * Whoever can open the database may do anything in it, so a token only gives the command a name. An unknown one is no
 * fault, because it may be the service's own.
 */
export async function localCaller(db: Db, user: string, token?: string): Promise<Caller> {
  const stored = token ? await findToken(db, hashToken(token)) : undefined;
  return { name: stored && stored.role !== 'read' ? stored.name : LOCAL + user, role: 'admin', isCommand: true };
}

export const hasRole = (held: Role, needed: Role): boolean => ROLES.indexOf(held) >= ROLES.indexOf(needed);

export function requireRole({ role }: Pick<Caller, 'role'>, needed: Role, what = 'This'): void {
  if (hasRole(role, needed)) return;
  throw new Problem(
    'token_not_authorized',
    `${what} needs a token with the role "${needed}", and this one has "${role}".`,
  );
}
