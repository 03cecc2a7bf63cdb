import { expect, test } from 'vitest';
import { Batcher } from '../src/batcher.ts';

const A_THIRD = 10 * 1024 * 1024;

test('a sender gathers what fits, in order and up to the size of a batch, and the rest keeps its order', async () => {
  const late = [];
  const batcher = new Batcher(async (items, gather) => {
    if (late.length === 0) late.push(...['b1', 'a2', 'b2', 'a3', 'a4'].map((item) => batcher.add(item, A_THIRD)));
    return [...items, ...gather((item) => item[0] === items[0][0])].join(' ');
  });
  expect(await batcher.add('a1', A_THIRD)).toBe('a1 a2 a3');
  expect(await Promise.all(late)).toEqual(['b1 b2 a4', 'a1 a2 a3', 'b1 b2 a4', 'a1 a2 a3', 'b1 b2 a4']);
});
