import { randomBytes } from 'node:crypto';
import { afterEach, expect, test, vi } from 'vitest';
import { SPOOL_BYTES, Spool } from '../src/spool.ts';

afterEach(() => vi.unstubAllEnvs());

const sizes = [0, 5, SPOOL_BYTES, 1, ...Array(3000).fill(1000), 3 * SPOOL_BYTES, 7];

test.each([
  ['with a temporary folder', undefined],
  ['without one', '/nowhere/at/all'],
])('a spool gives its bytes back at any size, %s', (_, folder) => {
  if (folder) vi.stubEnv('TMPDIR', folder);
  const [spool, pieces] = [new Spool(), sizes.map((size) => randomBytes(size))];
  for (const [at, piece] of pieces.entries()) {
    spool.add(piece);
    if (piece.length !== 1000) expect(spool.read().equals(Buffer.concat(pieces.slice(0, at + 1)))).toBe(true);
  }
  spool.close();
});
