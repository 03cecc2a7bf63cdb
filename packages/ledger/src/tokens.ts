import { createHash, randomBytes } from 'node:crypto';
import { InputError } from '@stepwell/language';
import { type Db, saveToken, type TokenRole } from '@stepwell/store';

export function newToken(): string {
  return `sw_${randomBytes(32).toString('base64url')}`;
}

/** A token is 256 random bits, so a plain hash keeps it safe. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** Gives the new token, which is not kept and cannot be shown again. */
export async function createToken(db: Db, name: string, role: TokenRole): Promise<string> {
  if (!/^[\w.@-]{1,64}$/.test(name))
    throw new InputError('a token\'s name is up to 64 letters, digits, "_", ".", "@" and "-"');
  const token = newToken();
  await saveToken(db, { name, role, hash: hashToken(token) });
  return token;
}
