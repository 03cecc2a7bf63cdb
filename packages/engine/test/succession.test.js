import { Writes } from '@stepwell/store';
import { expect, test } from 'vitest';
import { Succession } from '../src/checkpoint/succession.ts';
import { newTask } from '../src/new-task.ts';

/** Each run has one offer. Gives the chosen tasks, each as its run and its id. */
function choose(...tasks) {
  const [writes, succession] = [new Writes(), new Succession()];
  const rows = tasks.map(([run, priority, kind = 'call'], id) =>
    newTask({ run, root: run, id, priority, kind, state: 'ready' }),
  );
  writes.newTasks.push(...rows);
  for (const run of new Set(rows.map(({ run }) => run)))
    succession.offer(run, { claim: run, claimantFor: () => ({ worker: 'w' }), expect() {} });
  succession.choose(writes, rows);
  expect([...writes.newTasks, ...writes.successors].map(({ id }) => id).sort()).toEqual([...rows.keys()]);
  return writes.successors.map(({ run, id }) => run + id);
}

test('no successor passes a task of a higher priority that its own checkpoint leaves waiting', () => {
  expect(choose(['low', 0], ['high', 2])).toEqual(['high1', 'low0']);
  expect(choose(['low', 0], ['high', 2], ['high', 2])).toEqual(['high1']);
  expect(choose(['low', 0], ['high', 2, 'yield'])).toEqual([]);
  expect(choose(['one', 0], ['one', 0], ['other', 0])).toEqual(['one0', 'other2']);
});
