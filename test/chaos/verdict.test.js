// Each kind of violation is found, in records that are spoilt on purpose.
import { expect, test } from 'vitest';
import { judgeMemory, memoryByQuarter } from './memory.js';
import { judge, runsByTick } from './verdict.js';

/** Three runs pass through a lock for two, one after another, and a schedule ticks three times. One run is replayed, one cancelled and one signalled. */
function record() {
  const [executions, runs, checkpointed] = [[], [], new Map()];
  const execute = (run, step, began, more) => {
    const token = `token-${executions.length}`;
    executions.push({ run, step, began, ended: began + 1, token, key: run + step, worker: 'a', after: [], ...more });
    return token;
  };
  for (const [index, id] of ['x', 'y', 'z'].entries()) {
    const enter = execute(id, 'enter', index * 100);
    const leave = execute(id, 'leave', index * 100 + 50, { after: [enter] });
    checkpointed.set(enter, index * 100 + 10).set(leave, index * 100 + 60);
    runs.push({ id, workflow: 'locked', ending: { status: 'completed', output: { leave } } });
  }
  const stored = (...args) => {
    const token = execute(...args);
    checkpointed.set(token, args[2] + 5);
    return token;
  };
  const cut = stored('mended', 'cut-0', 10, { after: [stored('mended', 'open', 0)] });
  execute('mended', 'fit-0', 20, { after: [cut], key: 'first', hasFailed: true, isRefused: true });
  const close = stored('mended', 'close', 120, { after: [stored('mended', 'fit-0', 110, { after: [cut] })] });
  const ending = { status: 'completed', output: { close } };
  runs.push({ id: 'mended', workflow: 'repair', inputs: { items: 1 }, askedAt: 100, ending });

  stored('ended', 'work-0-0', 0, { by: 'child' });
  execute('ended', 'work-0-1', 10, { by: 'child' });
  const tidy = stored('ended', 'tidy', 30, { by: 'ended' });
  const family = Object.entries({ ended: 40, child: 20 }).map(([id, endedAt]) => ({
    id,
    status: 'cancelled',
    endedAt,
  }));
  runs.push({ id: 'ended', workflow: 'doomed', ending: family[0], family });

  const open = stored('heard', 'open', 0);
  const over = ['wait-over', 'block-over'].map((step) => stored('heard', step, 10, { after: [open] }));
  const output = { close: stored('heard', 'close', 20, { after: over }), heard: ['first', 'second'] };
  runs.push({ id: 'heard', workflow: 'patient', ending: { status: 'completed', output } });

  for (const second of [0, 1, 2]) execute(`t${second}`, 'tick', 0, { tick: new Date(second * 1000).toISOString() });
  const executionsOf = ({ run, step }) => executions.filter((one) => one.run === run && one.step === step);
  return {
    executions,
    execute,
    runs,
    checkpointed,
    executionsOf,
    outages: [],
    roots: runs.map(({ id }) => id),
    family,
    tidy,
  };
}

test.each([
  ['nothing amiss', [], () => {}],
  ['a step that was cut off and ran again', [], ({ execute }) => execute('y', 'enter', 90)],
  [
    'a step that a worker began on waking',
    [],
    ({ execute, outages }) =>
      execute('x', 'enter', 220, { worker: 'b' }) && outages.push({ worker: 'b', from: 0, to: 230 }),
  ],
  ['a doubled start', ['start'], ({ roots, execute }) => roots.push('twin') && execute('twin', 'enter', 0)],
  ['a failed run', ['result'], ({ runs }) => Object.assign(runs[0].ending, { status: 'failed' })],
  ['a lost run', ['start'], ({ runs }) => Object.assign(runs[0], { ending: undefined })],
  ["another step's result", ['result'], ({ runs }) => Object.assign(runs[0].ending.output, { leave: 'token-3' })],
  ['a step that is not in the workflow', ['result'], ({ execute }) => execute('x', 'other', 0)],
  ['a new idempotency key', ['key'], ({ execute }) => execute('y', 'enter', 90, { key: 'new' })],
  ['a step after its checkpoint', ['repeat'], ({ execute }) => execute('x', 'enter', 20)],
  ['two checkpoints', ['repeat'], ({ execute, checkpointed }) => checkpointed.set(execute('y', 'enter', 90), 95)],
  ['a late result that stood', ['fence'], ({ execute }) => execute('x', 'enter', 5)],
  ['three in a lock for two', ['limit'], ({ execute }) => ['y', 'z'].map((id) => execute(id, 'enter', 20))],
  ['a finished step in a replay', ['replay'], ({ execute }) => execute('mended', 'open', 105, { key: 'new' })],
  ['a replay that was refused', ['replay'], ({ runs }) => Object.assign(runs[3], { refusal: 'no' })],
  ['a step after its cancelled run', ['cancel'], ({ execute }) => execute('ended', 'work-0-2', 21, { by: 'child' })],
  ['a child that outlives a cancel', ['cancel'], ({ family }) => Object.assign(family[1], { status: 'running' })],
  ['a cancel without its finally step', ['cancel'], ({ checkpointed, tidy }) => checkpointed.delete(tidy)],
  ['a finally step that ran twice', ['repeat'], ({ execute }) => execute('ended', 'tidy', 38, { by: 'ended' })],
  ['a doubled signal', ['signal'], ({ runs }) => runs[5].ending.output.heard.fill('first')],
  ['a lost tick', ['tick'], ({ executions }) => executions.splice(-2, 1)],
  ['a doubled tick', ['tick'], ({ execute }) => execute('again', 'tick', 0, { tick: new Date(1000).toISOString() })],
])('%s gives %j', (_, kinds, spoil) => {
  const witness = record();
  spoil(witness);
  const { violations } = judge({ ...witness, witness, ticks: runsByTick(witness, 2000) });
  expect(violations.map((line) => line.split(':')[0])).toEqual(kinds);
});

test('memory that keeps growing is found, and a warm-up is not', () => {
  const judged = (heaps) =>
    judgeMemory(memoryByQuarter(heaps.map((heap, at) => `memory ${at} ${heap * 2 ** 20} 0`).join('\n'), 0, 4));
  expect(judged([20, 40, 41, 41])).toEqual([]);
  expect(judged([35, 40, 45, 50])).toEqual(['memory: the heap went from 40 MiB to 50 MiB']);
});
