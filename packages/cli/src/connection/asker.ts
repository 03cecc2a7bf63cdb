import { randomUUID } from 'node:crypto';
import type { Asker } from '@stepwell/app';
import type { Settings } from '@stepwell/workspace';

/** For one request of this command's user, who goes by the name of their token if they have one. */
export function newAsker({ token }: Pick<Settings, 'token'>): Asker {
  return { actor: `local:${process.env.USER || process.env.USERNAME || 'user'}`, id: randomUUID(), token };
}
