import { randomUUID } from 'node:crypto';
import type { Asker } from '@stepwell/ledger';

/** For one decision of this command's user. The HTTP service goes by the token's name instead. */
export function newAsker(): Asker {
  return { actor: process.env.USER || process.env.USERNAME || 'local', id: randomUUID() };
}
