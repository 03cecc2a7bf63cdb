// One set of cases through both drivers of the machine: the simulator of `stepwell test`, and a real engine.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runWorkspace } from '../packages/testing/test/support.js';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const OVER = 'over the limit of 1,000 bytes for one input or step result (setting limits.valueBytes)';
const STUCK = 'is held by a run or a step that waits for this one, or for another that is stuck so';
const LONG = 'x'.repeat(600);

const call = (action, args, more) => ({ call: action, args, ...more });
const child = (name, inputs, more) => call('workflow.run', { name, inputs }, more);
const only = (step) => ({ a: step });
const returning = (step) => ({ a: { ...step, result: 'r' }, z: { return: '${r}' } });
const nested = (outer, inner, steps) => only({ lock: outer, steps: { b: { lock: inner, steps } } });
const log = { c: call('sys.log', { message: 'in' }) };
const real = (action) => [{ call: action, real: true }];

const FILES = {
  'stepwell.yaml': 'limits: {valueBytes: 1000, runDepth: 2}',
  'actions/own.mjs': `export const twice = ({ text }) => text + text;
export function busy() { throw Object.assign(new Error('busy'), { retryAfterMs: 3000 }); }
export const clock = () => null;`,
  'workflows/twice.yaml':
    'args: {text: {type: string, required: true}}\nsteps: {a: {return: "${args.text + args.text}"}}',
  'workflows/broken.yaml': 'steps: {oops: {raise: {code: mine, message: no good}}}',
  'workflows/endless.yaml': 'steps: {a: {call: workflow.run, args: {name: endless}}}',
  'workflows/keyed.yaml': 'concurrency: {limit: 1, key: "${args.n / 0}"}\nsteps: {a: {return: 1}}',
  'workflows/locking.yaml': 'steps: {a: {lock: family, call: sys.log, args: {message: in}}}',
  'workflows/branch.yaml': 'on: {webhook: {refs: [main]}}\nsteps: [{name: a, run: "true"}]',
};

/** `steps` is the workflow, and `output` or `error` its end. Only the simulator sees `mocks`. */
const CASES = {
  'a lock lets in as many as its limit': {
    steps: nested({ key: 'two', limit: 2 }, { key: 'two', limit: 2 }, { c: { return: 'in' } }),
    output: 'in',
  },
  "a holder's lower limit keeps a step out": {
    steps: nested({ key: 'low', limit: 1 }, { key: 'low', limit: 2 }, log),
    error: { code: 'deadlock', message: `the lock "low" ${STUCK}`, step: 'b' },
  },
  "a step's own lower limit keeps it out": {
    steps: nested({ key: 'own', limit: 2 }, { key: 'own', limit: 1 }, log),
    error: { code: 'deadlock', message: `the lock "own" ${STUCK}`, step: 'b' },
  },
  'a deadlock shows once the holder that could leave has left': {
    steps: only({
      parallel: {
        branches: [
          { brief: call('sys.sleep', { seconds: 0.2 }, { lock: { key: 'late', limit: 2 } }) },
          nested({ key: 'late', limit: 2 }, { key: 'late', limit: 1 }, log),
        ],
      },
    }),
    error: { code: 'deadlock' },
  },
  "a child cannot have its parent's lock": {
    steps: only(child('locking', {}, { lock: 'family' })),
    error: { code: 'deadlock', message: `locking, step a: the lock "family" ${STUCK}` },
  },
  'a wait for a lock times out': {
    steps: only({
      parallel: {
        branches: [
          { holder: call('signal.wait', { name: 'never' }, { lock: 'held' }) },
          { waiter: { lock: { key: 'held', timeout: '50ms' }, steps: log } },
        ],
      },
    }),
    error: { code: 'timeout', message: 'the lock "held" was not free in time' },
  },
  'the calls in a throttled block share its pauses': {
    steps: {
      start: { assign: { began: '${time.now()}' } },
      block: {
        throttle: { key: 'pausing', rate: '100/s' },
        steps: { a: { try: call('own.busy'), except: { as: 'e', steps: { b: call('own.clock') } } } },
      },
      z: { return: '${time.now() - began >= 2}' },
    },
    mocks: [...real('own.busy'), ...real('own.clock')],
    output: true,
  },
  "a child's output is its step's result": { steps: returning(child('twice', { text: 'ab' })), output: 'abab' },
  "a child's output has a limit": {
    steps: only(child('twice', { text: LONG })),
    error: { code: 'limit', message: `the output of twice comes to 1,202 bytes, ${OVER}` },
  },
  "a child's failure is its step's": {
    steps: only(child('broken')),
    error: { code: 'mine', message: 'broken, step oops: no good', step: 'a', path: 'a' },
  },
  "a child's inputs are checked": {
    steps: only(child('twice', '${map.merge({}, {})}')),
    error: { code: 'invalid_arguments', message: 'the input "text" is required' },
  },
  "a mocked child's inputs are checked": {
    steps: only(child('twice', '${map.merge({}, {})}')),
    mocks: [{ call: 'workflow.run', result: 'fine' }],
    error: { code: 'invalid_arguments', message: 'the input "text" is required' },
  },
  "a child's concurrency key must be computable": {
    steps: only(child('keyed', { n: 1 })),
    error: {
      code: 'invalid_arguments',
      message: expect.stringContaining('the concurrency key of keyed cannot be made'),
    },
  },
  'a child that needs a ref is refused': {
    steps: only(child('branch')),
    error: { code: 'invalid_arguments', message: 'branch needs a ref that matches main' },
  },
  'children have a limit on their depth': {
    steps: only(child('endless')),
    error: { code: 'limit', message: expect.stringContaining('the chain of child runs comes to 3') },
  },
  "an action's result has a limit": {
    steps: only(call('own.twice', { text: LONG })),
    mocks: real('own.twice'),
    error: { code: 'limit', message: `the result comes to 1,202 bytes, ${OVER}` },
  },
  'a value whose JSON is over the limit is not stored': {
    steps: {
      set: { try: call('store.set', { key: 'quotes', value: '"'.repeat(600) }), except: { as: 'e', steps: log } },
      ...returning(call('store.get', { key: 'quotes', default: 'absent' })),
    },
    output: 'absent',
  },
  "a file's text must fit its charset, under a mock too": {
    steps: only(call('file.write', { path: 'a.txt', content: '東', charset: 'latin1' })),
    mocks: [{ call: 'file.write' }],
    error: { code: 'invalid_arguments', message: expect.stringContaining('"content"') },
  },
  'a request that cannot be made fails before the network could': {
    steps: only(call('http.post', { url: '@WITNESS@/never', body: 'a', form: { b: 1 } })),
    mocks: [{ call: 'http.post', error: 'down' }],
    error: { code: 'invalid_arguments', message: 'a request has only one of "body", "form" and "multipart"' },
  },
  ...Object.fromEntries(
    Object.entries({ 'x-note': 'a\nb', upgrade: 'websocket' }).map(([name, value]) => [
      `a header "${name}" that cannot be sent fails a mocked request too`,
      {
        steps: only(call('http.get', { url: '@WITNESS@/never', headers: { [name]: value } })),
        mocks: [{ call: 'http.get' }],
        error: {
          code: 'invalid_arguments',
          message: expect.stringContaining(`cannot be sent: invalid ${name} header`),
        },
      },
    ]),
  ),
  'a key with a slash is not in a collection': {
    steps: {
      set: call('store.set', { key: 'shelf/book', value: 1 }),
      ...returning(call('store.get', { collection: 'shelf', key: 'book', default: 'absent' })),
    },
    output: 'absent',
  },
  'a conflict in the store says what to do': {
    steps: only(call('store.set', { key: 'unset', value: 1, ifEquals: 0 })),
    error: { code: 'conflict', message: expect.stringContaining('add "default: 0" to store.set too') },
  },
  "an event's data has a limit": {
    steps: only(call('event.emit', { name: 'large', data: LONG + LONG })),
    mocks: [{ call: 'event.emit', result: null }],
    error: { code: 'limit' },
  },
  ...Object.fromEntries(
    [
      ['a space around its name', { queue: '${" " + "jobs"}' }],
      ['a long name', { queue: `\${"q" + "${'q'.repeat(500)}"}` }],
      ['a long group', { queue: 'jobs', group: `\${"g" + "${'g'.repeat(500)}"}` }],
      ['too many attempts', { queue: 'jobs', maxRetries: '${1000000 + 1}' }],
    ].map(([what, args]) => [
      `a queue refuses an item with ${what}`,
      {
        steps: only(call('queue.enqueue', args)),
        error: { code: 'invalid_arguments' },
      },
    ]),
  ),
  'a queue takes an item at each of its limits': {
    steps: {
      a: call('queue.enqueue', { queue: 'q'.repeat(500), group: 'g'.repeat(500), maxRetries: 1_000_000 }),
      z: { return: 'added' },
    },
    mocks: [{ call: 'queue.enqueue' }],
    output: 'added',
  },
  "a script's path is checked": {
    steps: only(call('script.run', { path: '${"old" + ".txt"}' })),
    error: { code: 'invalid_arguments', message: 'old.txt must be a .js, .mjs or .lua file' },
  },
  'a wait for a signal times out': {
    steps: only(call('signal.wait', { name: 'paid', timeout: '10ms' })),
    error: { code: 'timeout', message: 'the signal "paid" did not come in time' },
  },
  'a wait for a person times out': {
    steps: only(call('human.approve', { timeout: '10ms' })),
    error: { code: 'timeout', message: 'nobody decided in time' },
  },
  'a signal gives its payload': {
    steps: returning(call('signal.wait', { name: 'paid' })),
    signals: [{ name: 'paid', payload: { amount: 3 } }],
    output: { amount: 3 },
  },
  'an approval gives its feedback': {
    steps: { a: call('human.approve', {}, { result: 'r' }), z: { return: '${[r.approved, r.feedback]}' } },
    approvals: [{ approved: true, feedback: 'fine' }],
    output: [true, 'fine'],
  },
  'a rejection fails its step': {
    steps: only(call('human.approve', {})),
    approvals: [{ approved: false, feedback: 'no' }],
    error: { code: 'rejected', message: expect.stringContaining(' rejected it: no'), feedback: 'no' },
  },
};

const cases = Object.entries(CASES).map(([title, one], at) => ({ title, name: `case-${at}`, ...one }));

/** The simulator is asked through a test file, which has its own way to say "contains". */
function toTestFile({ name, mocks, signals, approvals, output, error }) {
  const message = error?.message?.sample === undefined ? error?.message : { $contains: error.message.sample };
  const expected = { output, error: error && { ...error, message } };
  return JSON.stringify({ workflow: name, tests: [{ name, mocks, signals, approvals, expect: expected }] });
}

let site;
let service;
let simulated;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  for (const one of cases) {
    site.write({ [`workflows/${one.name}.yaml`]: JSON.stringify({ steps: one.steps }) });
    site.write({ [`tests/${one.name}.test.yaml`]: toTestFile(one) });
  }
  simulated = await runWorkspace(site.dir);
  service = await startService(site);
});
afterAll(() => site.close());

test('the simulator has run every case', () => {
  expect([simulated.faults, simulated.count]).toEqual(['', cases.length]);
});

describe.concurrent.each(cases)('$title', ({ name, signals = [], approvals = [], output, error }) => {
  test('in the simulator', ({ expect }) => {
    expect(simulated.problems[name]).toBeUndefined();
  });

  test('in the engine', async ({ expect }) => {
    const { id } = await service.sdk.start(name, {});
    const read = () => service.sdk.get(id);
    for (const { name, payload } of signals) await service.sdk.signal(id, name, payload);
    for (const { approved, feedback } of approvals) {
      await until(async () => (await read()).status === 'waiting');
      await service.ok(`runs/${id}/${approved ? 'approve' : 'reject'}`, { feedback });
    }
    await until(async () => (await read()).finishedAt);
    expect(await read()).toMatchObject(error ? { status: 'failed', error } : { status: 'completed', output });
  });
});

test('a start or a signal that the engine refuses is a fault of a test file', async () => {
  const payload = LONG + LONG;
  const { id } = await service.sdk.start('twice', { text: '' });
  await expect(service.sdk.signal(id, 'paid', payload)).rejects.toThrow(OVER);
  await expect(service.sdk.start('keyed', { n: 1 })).rejects.toThrow('the concurrency key of keyed');
  const tests = [{ name: 'refused', inputs: { n: 1 }, signals: [{ name: 'paid', payload }] }];
  site.write({ 'tests/refused.test.yaml': JSON.stringify({ workflow: 'keyed', tests }) });
  const { faults } = await runWorkspace(site.dir);
  expect(faults).toContain(`the payload comes to 1,202 bytes, ${OVER}`);
  expect(faults).toContain('the concurrency key of keyed');
});

test('the simulator refuses a stored value that is over the limit for a result', async ({ onTestFinished }) => {
  const expected = { error: { code: 'limit', message: `the result comes to 1,202 bytes, ${OVER}` } };
  const own = (await Site.create('embedded')).write({
    'stepwell.yaml': FILES['stepwell.yaml'],
    'workflows/w.yaml': JSON.stringify({ steps: only(call('store.get', { key: 'k' })) }),
    'w.test.yaml': JSON.stringify({
      workflow: 'w',
      tests: [{ name: 'w', store: { k: LONG + LONG }, expect: expected }],
    }),
  });
  onTestFinished(() => own.close());
  expect(await runWorkspace(own.dir)).toMatchObject({
    faults: '',
    count: 1,
    problems: expect.not.objectContaining({ w: expect.anything() }),
  });
});
