import { createHash, randomBytes } from 'node:crypto';
import { TOKEN_NAME } from '@stepwell/actions';
import { InputError, isPrintable } from '@stepwell/language';
import { type Db, listTokens, removeToken, saveToken, type TokenRole } from '@stepwell/store';
import { NotFound } from '../not-found.ts';

/** Decisions of the service's own token, and of webhooks, are recorded under these. */
const RESERVED = ['admin', 'webhook'];

export function newToken(): string {
  return `sw_${randomBytes(32).toString('base64url')}`;
}

/** A token is 256 random bits, so a plain hash keeps it safe. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** The stored tokens. Every argument and result is plain JSON. */
export class Tokens {
  constructor(private readonly db: Db) {}

  /** Gives the new token, which is not kept and cannot be shown again. */
  async create(name: string, role: TokenRole): Promise<string> {
    if (!TOKEN_NAME.test(name))
      throw new InputError('a token\'s name is up to 64 letters, digits, "_", ".", "@" and "-"');
    if (RESERVED.includes(name.toLowerCase()))
      throw new InputError(`the name "${name}" is Stepwell's own: choose another`);
    const token = newToken();
    await saveToken(this.db, { name, role, hash: hashToken(token) });
    return token;
  }

  async list(): Promise<{ name: string; role: TokenRole; createdAt: string }[]> {
    const rows = await listTokens(this.db);
    return rows.map(({ name, role, created_at }) => ({ name, role, createdAt: created_at.toISOString() }));
  }

  async revoke(name: string): Promise<void> {
    if (!isPrintable(name) || !(await removeToken(this.db, name))) throw new NotFound(`There is no token "${name}".`);
  }
}
