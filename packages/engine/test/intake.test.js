import { expect, test } from 'vitest';
import { Intake } from '../src/worker/intake.ts';

test('a worker that could not open the broker at its start joins every queue at the next try', async () => {
  const consumed = [];
  let isAway = true;
  const consume = async ([queue]) => {
    if (isAway) throw new Error('Postgres is away');
    consumed.push(queue);
    return async () => {};
  };
  const intake = new Intake({ broker: { consume } }, ['', '@host'], 1, async () => {});
  await expect(intake.review()).rejects.toThrow('Postgres is away');
  isAway = false;
  await intake.review();
  expect([consumed, intake.queues]).toEqual([
    ['', '@host'],
    ['', '@host'],
  ]);
});
