import { DEFAULT_LIMITS, decode, encode } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import { checkInputs, checkRef, compile } from '../src/index.ts';

const catalog = { names: [], find: (name) => ({ 'my.job': {}, 'my.wait': { waits: true } })[name] };
const load = (text) => compile(text, { defaultName: 'w', catalog, limits: DEFAULT_LIMITS });
const said = (text) => load(text).diagnostics.map(({ severity, message, hint }) => `${severity}: ${message} / ${hint}`);
const job = (header, step = '') => `${header}\nsteps:\n  - {name: a, run: "true"${step && `, ${step}`}}`;

describe('a job file is refused for', () => {
  test.each([
    ['steps: []', /at least one step/],
    ['steps: [{name: a}]', /needs "run"/],
    ['steps: [{name: a, rnu: x}]', /did you mean "run"/],
    ['steps: [{run: x}]', /needs "name"/],
    ['steps: [{name: "-a", run: x}]', /starting with a letter or a digit/],
    ['steps: [{name: a, run: " "}]', /"run" must be a command/],
    ['steps: [{name: a, run: x, id: s}, {name: b, run: x, id: s}]', /the id "s" is used twice/],
    ['steps: [{name: a, run: "echo {} > $DEPLITE_OUTPUT_DIR/result.json"}]', /no DEPLITE_OUTPUT_DIR/],
    [job('name: Deploy'), /small letters/],
    [job('timeout-minutes: 0'), /above zero/],
    [job('log_retention: 0'), /from 1/],
    [job('force_allowed: false\nforce-allowed: true'), /same key/],
    [job('schema-version: 2'), /from 0 to 1/],
    [job('env: {A-B: 1}'), /name of an environment variable/],
    [job('env: {A: [1]}'), /must be text, not a list/],
    [job('', 'log_level: loud'), /one of silent, summary, verbose/],
    [job('', 'log_level: silent, verbose: true'), /not both/],
    [job('', 'shell: bash -x'), /no arguments/],
    [job('', 'retry: {max-attempts: 21}'), /from 1 to 20/],
    [job('retry: {max-attempts: 2, initial-delay-seconds: 9, max-delay-seconds: 1}'), /is below/],
    [job('limits: [{type: cooldown, after: 1m}, {type: cooldown, after: 2m}]'), /at most one cooldown/],
    [job('limits: [{type: cooldown, after: soon}]'), /must be a duration/],
    [job('limits: [{type: cooldown, after: 1m, capacity: 1}]'), /unknown key "capacity"/],
    [job('limits: [{type: bucket, capacity: 0, refill: 1/1m}]'), /"capacity" must be/],
    [job('limits: [{type: bucket, capacity: 1, refill: 0/1m}]'), /a count and a duration/],
    [job('secrets: [A, A]'), /listed twice/],
    [job('secrets: ["A=made-up"]'), /^error: a secret is the name[^=]*$/],
    [job('secrets: [{name: A, scope: [nobody]}]'), /none has the id "nobody"/],
    [job('params: [{name: p, type: enum}]'), /needs "options"/],
    [job('params: [{name: p, type: enum, options: []}]'), /"options" is empty/],
    [job('params: [{name: p, type: number, pattern: x}]'), /unknown key "pattern"/],
    [job('params: [{name: p, type: string, pattern: "("}]'), /RE2/],
    [job('params: [{name: p, type: number, min: 2, max: 1}]'), /"min" is above/],
    [job('params: [{name: p, type: number, max: 1, default: 2}]'), /at most 1/],
    [job('params: [{name: p, type: string, required: true, default: x}]'), /has no default/],
    [job('outputs: [{name: o, type: string, from: biuld.x}]', 'id: build'), /did you mean "build"/],
    [job('on: {webhook: {approval: {totp: {secret-file: /x}}}}'), /does not check "on.webhook.approval"/],
    [job('on: {webhook: {aproval: {}}}'), /did you mean "approval"/],
  ])('%j', (text, message) => {
    expect(load(text).program).toBeUndefined();
    expect(said(text)).toEqual([expect.stringMatching(message)]);
  });
});

test("a job has the page's defaults, and takes the agent's spellings", () => {
  expect(load(job('')).program).toMatchObject({
    name: 'w',
    timeoutMs: 3_600_000,
    logRetention: 20,
    isForceAllowed: true,
    steps: [{ policy: { timeoutMs: 600_000 } }, {}],
  });
  const header = `name: other\nversion: 1.0\nlog-retention: 3\nforce-allowed: false\nretry: {max-attempts: 2}\non: {webhook: }
limits: [{type: cooldown, after: 1.5h}, {type: bucket, capacity: 3, refill: 5 / 1h}]`;
  expect(load(job(header)).program).toMatchObject({
    logRetention: 3,
    isForceAllowed: false,
    cooldown: { afterMs: 5_400_000, on: 'success' },
    bucket: { capacity: 3, tokenMs: 720_000 },
    steps: [{ policy: { retry: { attempts: 2, backoff: 'fixed', delayMs: 1000 } } }, {}],
  });
  expect(said(job(header))).toEqual([expect.stringMatching(/^warning: .*"other", but its file "w"/)]);
});

test('params are checked, and a masked one is never quoted', () => {
  const { program } = load(
    job(`params:
  - {name: n, type: number, min: 1}
  - {name: mode, type: enum, options: [a, 2], default: 2}
  - {name: token, type: string, pattern: "^t-", max: 4, mask: true}`),
  );
  const check = (json) => encode(checkInputs(program, decode(json), DEFAULT_LIMITS));
  expect(check('{"n":"1.5"}')).toBe('{"n":1.5,"mode":"2"}');
  expect(() => check('{"n":0,"mode":"b","token":"made-up"}')).toThrow(
    /at least 1.*\n.*one of "a", "2".*\n.*must match \^t-, but is text$/,
  );
  expect(() => check('{"token":"t-éé"}')).toThrow(/at most 4 bytes long, but is 6/);
});

test('on.webhook.refs admits only refs that match whole', () => {
  const { program } = load(job('on: {webhook: {refs: [main, "v1.*"]}}'));
  for (const ref of ['main', 'v1.2/x']) expect(checkRef(program, ref)).toBeUndefined();
  for (const ref of ['main2', 'v12', 'Main', undefined]) expect(() => checkRef(program, ref)).toThrow(/needs a ref/);
});

describe('in a flow file, a secret', () => {
  const flow = (step) => `secrets: [TOKEN]\nsteps: {a: ${step}}`;
  test.each([
    ['{assign: {x: "${secrets.TOKEN}"}}', /only in the "args" of a call/],
    ['{return: "${secrets.TOKEN}"}', /only in the "args" of a call/],
    ['{call: my.job, retry: {when: "${secrets.TOKEN}"}}', /only in the "args" of a call/],
    ['{call: my.job, args: {x: "${secrets.TOKNE}"}}', /did you mean "TOKEN"/],
    ['{call: my.job, args: {x: "${secrets}"}}', /by its name/],
    ['{call: my.job, args: {x: "${array.push(args.l, secrets.TOKEN)}"}}', /cannot be put in a variable/],
    ['{call: my.wait, args: {x: "${secrets.TOKEN}"}}', /stores its arguments/],
  ])('is refused in %s', (step, message) => expect(said(flow(step))).toEqual([expect.stringMatching(message)]));

  test('leaves the checkpoint only what the arguments need', () => {
    const [step] = load(flow('{call: my.job, args: {x: "${args.big[0] + secrets.TOKEN}"}}')).program.steps;
    expect(step.operands).toMatchObject([{ kind: 'access', base: { name: 'args' }, keys: [{}, {}] }]);
  });

  test('gives way to a variable of that name', () => {
    expect(said('steps: {a: {assign: {secrets: {}}}, b: {call: my.job, args: {x: "${secrets.any}"}}}')).toEqual([]);
  });
});

test('a command is never a value, and an expression in one gets a warning', () => {
  expect(said('steps: {a: {call: run, args: {command: x}}}')).toEqual([expect.stringContaining('no action "run"')]);
  expect(said('steps: {a: {run: "echo ${args.name} ${HOME}"}}')).toEqual([
    expect.stringMatching(/^warning: "run" is not a template/),
  ]);
});
