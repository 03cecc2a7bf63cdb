import { type Db, findToken } from '@stepwell/store';
import { hashToken } from './tokens.ts';

/** No token's name has a colon, so no user of the database can pass for a token. */
const LOCAL = 'local:';

/** Who asks for a change to a run. Asking for the same twice with one `id` changes it once. */
export interface Asker {
  /** A token's name, `admin`, `webhook`, or `local:` and a user's name. */
  readonly actor: string;
  readonly id: string;
  /** What a command that opens the database presents. */
  readonly token?: string;
}

export const isLocal = (actor: string): boolean => actor.startsWith(LOCAL);

/** The service's own token is not stored, and may be in a command's environment too, so an unknown one is no fault. */
export async function actorOf(db: Db, { actor, token }: Asker): Promise<string> {
  const stored = token ? await findToken(db, hashToken(token)) : undefined;
  return stored && stored.role !== 'read' ? stored.name : actor;
}
