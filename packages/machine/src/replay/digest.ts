import { createHash } from 'node:crypto';
import type { Plan, Step, StepOf } from '@stepwell/language';

const LENGTH = 22;

/** Tells later whether something is still the same, without keeping it. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, LENGTH);
}

/** The same, from a SHA-256 in hexadecimal. */
export const shortDigest = (hash: string): string => Buffer.from(hash, 'hex').toString('base64url').slice(0, LENGTH);

export function digestOfEntries({ assignments }: StepOf<'assign'>, count: number): string {
  return digest(JSON.stringify(assignments.slice(0, count)));
}

export function digestOfNodes({ nodes }: Plan): string {
  return digest(JSON.stringify(nodes.map(({ id }) => id)));
}

export function digestOfLock({ guard }: Step): string {
  return digest(JSON.stringify(guard?.lock?.key ?? null));
}
