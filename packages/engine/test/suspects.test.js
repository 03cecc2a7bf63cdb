import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Suspects } from '../src/worker/suspects.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Runs suspects until each has ended, on a worker that dies whenever a culprit is among them. */
async function sift(count, isCulprit) {
  const left = new Set(Array.from({ length: count }, (_, id) => ({ id, crashes: 2 })));
  const [failed, outcome] = [[], { crashes: 0 }];
  for (; left.size > 0 && outcome.crashes < 1000; ) {
    const suspects = new Suspects(async () => left.size);
    const running = new Map();
    for (const task of left)
      suspects.through(task.crashes, (isAmongOthers) => new Promise(() => running.set(task, isAmongOthers)));
    await vi.advanceTimersByTimeAsync(0);
    const hasCrashed = [...running.keys()].some(({ id }) => isCulprit(id));
    outcome.crashes += Number(hasCrashed);
    for (const [task, isAmongOthers] of running) {
      task.crashes += Number(hasCrashed);
      const hasFailed = hasCrashed && task.crashes >= 5 && !isAmongOthers;
      if (hasFailed) failed.push(task.id);
      if (hasFailed || !hasCrashed) left.delete(task);
    }
  }
  return { ...outcome, failed: failed.sort() };
}

test.each([0, 77, 200])('the culprit %i among 201 is found in few crashes, and no other fails', async (culprit) => {
  const { crashes, failed } = await sift(201, (id) => id === culprit);
  expect([crashes <= 8, failed]).toEqual([true, [culprit]]);
});

test('suspects that all kill their worker all fail', async () => {
  const { crashes, failed } = await sift(8, () => true);
  expect([crashes <= 24, failed]).toEqual([true, [0, 1, 2, 3, 4, 5, 6, 7]]);
});
