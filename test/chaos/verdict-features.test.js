// Each violation that concerns pauses, gathered events or the bulk replay is found, in records that are spoilt on purpose.
import { expect, test } from 'vitest';
import { judgeBulk } from './verdict-bulk.js';
import { judgeEvents } from './verdict-events.js';
import { judgePauses } from './verdict-pauses.js';

const kindsOf = (violations) => Array.from(violations, (line) => line.split(':')[0]);

/** A run of `patient` opens at 0, starts its child at 500, and is paused from 1,000 to 5,000. Its timeouts take 2,000. */
function pausedRecord() {
  const [executions, attempts] = [[], []];
  const claim = (own, step, claimedAt) => attempts.push({ own, step, claimedAt, isClaim: true });
  const cutOff = (step, endedAt) => attempts.push({ own: 'p', step, endedAt });
  const execute = (own, step, began) => executions.push({ run: 'p', own, step, began });
  const attempt = (own, step, claimedAt, began = claimedAt) => claim(own, step, claimedAt) && execute(own, step, began);
  attempt('p', 'open', 0);
  const rows = [
    { id: 'p', key: 1, parent: null, workflow: 'patient' },
    { id: 'child', key: 2, parent: 1, workflow: 'idle', createdAt: 500 },
  ];
  const executionsOf = ({ run, step }) => executions.filter((one) => one.run === run && one.step === step);
  return {
    ...{ rows, attempts, claim, cutOff, execute, attempt, witness: { executions, executionsOf } },
    runs: [{ id: 'p', workflow: 'patient', family: rows }],
    paused: [{ workflow: 'patient', from: 1000, to: 5000 }],
  };
}

const ofChild = ({ paused }, from, to) => paused.push({ workflow: 'idle', from, to });

test.each([
  ['an attempt that was under way', [], ({ attempt }) => attempt('p', 'x', 1000, 4000)],
  ['a step after the unpause was asked for', [], ({ attempt }) => attempt('p', 'x', 5000)],
  ['a step in a pause', ['pause', 'pause'], ({ attempt }) => attempt('p', 'x', 1001)],
  ["a child's step in a pause", ['pause', 'pause'], ({ attempt }) => attempt('child', 'x', 4999)],
  ["a parent's step in its child's pause", [], (all) => ofChild(all, 6000, 7000) && all.attempt('p', 'x', 6500)],
  ['a claim in a pause', ['pause'], ({ claim }) => claim('p', 'x', 2000)],
  ['an effect without a claim', ['pause'], ({ execute }) => execute('p', 'x', 2000)],
  ['two effects of one claim', ['pause'], (all) => all.attempt('p', 'x', 900) && all.execute('p', 'x', 2000)],
  ['a timeout that had its time', [], ({ cutOff }) => cutOff('never', 6000)],
  ['a timeout that counted a pause', ['timeout'], ({ cutOff }) => cutOff('never', 5999)],
  ['pauses that overlap', [], (all) => ofChild(all, 2000, 5500) && all.cutOff('idle', 6500)],
  ['a pause before the child', [], (all) => ofChild(all, 0, 500) && all.cutOff('idle', 6000)],
  [
    "a timeout that counted a child's pause",
    ['timeout'],
    (all) => ofChild(all, 2000, 5500) && all.cutOff('idle', 6499),
  ],
])('%s gives %j', (_, kinds, spoil) => {
  const record = pausedRecord();
  spoil(record);
  expect(kindsOf(judgePauses(record).violations)).toEqual(kinds);
});

// The events a, b, c and d were accepted in that order, and x does not pass `when`. A debounced run is its event and its count.
test.each([
  ['nothing amiss', [], 'abc d', 'b2 d2'],
  ['a lost event', ['batch'], 'abc', 'd4'],
  ['an event in two batches', ['batch'], 'abc cd', 'd4'],
  ['a batch that is out of order', ['batch'], 'ba cd', 'd4'],
  ['a batch that is too large', ['batch'], 'abcd', 'd4'],
  ['an unwanted event in a batch', ['batch'], 'abc dx', 'd4'],
  ['a last event without a run', ['debounce'], 'abc d', 'c3'],
  ['an event with two runs', ['debounce'], 'abc d', 'b2 b2 d2'],
  ['an event that was counted twice', ['debounce'], 'abc d', 'd5'],
  ['an unwanted event with a run', ['debounce'], 'abc d', 'd4 x1'],
])('among events, %s gives %j', (_, kinds, batches, debounces) => {
  const event = (id) => ({ id, key: 'k', isWanted: id !== 'x' });
  const run = (workflow, ids, count) => ({
    workflow,
    ending: { status: 'completed', output: { key: 'k', count, events: Array.from(ids, event) } },
  });
  const runs = [
    ...batches.split(' ').map((ids) => run('batched', ids, ids.length)),
    ...debounces.split(' ').map(([id, count]) => run('debounced', id, Number(count))),
  ];
  expect(kindsOf(judgeEvents(runs, Array.from('abcdx', event)))).toEqual(kinds);
});

const done = { id: 'a', outcome: 'done', replays: 1 };
test.each([
  ['nothing amiss', [], [done]],
  ['a run that was left out', ['bulk'], []],
  ['a run that was skipped', ['bulk'], [{ ...done, outcome: 'skipped' }]],
  ['a run that was replayed twice', ['bulk'], [{ ...done, replays: 2 }]],
  ['a run that was not chosen', ['bulk'], [done, { ...done, id: 'b' }]],
])('in a bulk replay, %s gives %j', (_, kinds, entries) => {
  expect(kindsOf(judgeBulk([{ id: 'a', isInBulk: true }, { id: 'b' }], entries))).toEqual(kinds);
});
