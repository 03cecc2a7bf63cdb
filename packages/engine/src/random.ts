import { randomInt } from 'node:crypto';

const RANGE = 2 ** 47;

/** From 0 up to 1, and unguessable: workflows make tokens with `uuid.v4`. */
export function random(): number {
  return randomInt(RANGE) / RANGE;
}
