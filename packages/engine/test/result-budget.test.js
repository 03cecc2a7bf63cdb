import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ResultBudget } from '../src/worker/result-budget.ts';

async function mostAtOnce(budget, step, bytes) {
  let [inside, most] = [0, 0];
  const work = async (tell) => {
    most = Math.max(most, ++inside);
    tell(bytes);
    await nextTurn();
    inside -= 1;
  };
  await Promise.all(Array.from({ length: 100 }, () => budget.through(step, work)));
  return most;
}

test('steps with large results take turns, and those with small ones beside them do not', async () => {
  const budget = new ResultBudget();
  expect(await Promise.all([mostAtOnce(budget, {}, 16 * 2 ** 20), mostAtOnce(budget, {}, 1000)])).toEqual([4, 100]);
});

test('an attempt that throws gives its room back', async () => {
  const [budget, step] = [new ResultBudget(), {}];
  const failing = async (tell) => {
    tell(64 * 2 ** 20);
    throw new Error('lost');
  };
  await expect(budget.through(step, failing)).rejects.toThrow('lost');
  expect(await mostAtOnce(budget, step, 64 * 2 ** 20)).toBe(1);
});
