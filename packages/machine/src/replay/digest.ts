import { createHash } from 'node:crypto';

/** Tells later whether something is still the same, without keeping it. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}
