// What newcomers do wrong. Each gets its exit code, no stack trace, and as its last line the command to type next.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { freePort } from './support/servers.js';
import { CLEAN_ENV, Site } from './support/site.js';

const COUNT = 'args: {count: {type: number, required: true}, tags: {type: array}}\nsteps: {done: {return: "${args}"}}';
const FILES = {
  'workflows/count.yaml': COUNT,
  'bad.yaml': 'steps:\n  a:\n    next: nowhere\n  b: {call: own.sqaure}\n',
  'actions/own.mjs': 'throw new Error("this module is broken");\nexport function square() {}',
  'list.json': '[1]',
  'broken/stepwell.yaml': 'concurency: 5',
  'empty/.keep': '',
  'action.yaml': 'steps: {a: {call: own.square}}',
  'fails.yaml': 'steps: {a: {raise: boom}}',
  'items.yaml': 'steps: {each: {parallel: {in: [1, 2], as: n, onError: continue, steps: {a: {raise: boom}}}}}',
  'waits.yaml': 'steps: {a: {call: signal.wait, args: {name: all paid}}}',
  'asks.yaml': 'steps: {a: {call: human.approve, args: {message: Ship?}}}',
  'once.yaml': 'limits: [{type: cooldown, after: 1h}]\nargs: {n: {type: number}}\nsteps: {a: {return: 1}}',
  'masked.yaml':
    'params: [{name: key, type: string, mask: true}, {name: n, type: number, required: true}]\nsteps: [{name: a, run: "true"}]',
};

const closed = await freePort();
const NO_DATABASE = { STEPWELL_DATABASE_URL: `postgres://me@127.0.0.1:${closed}/db` };

/** The command line, its exit code, what it says, what it ends with, and its environment. */
const BEFORE_A_DATABASE = [
  ['rnu', 2, /unknown command 'rnu'.*run/s, '--help'],
  ['bad.yaml', 2, /unknown command/, 'run bad.yaml'],
  ['run count --inptu a=1', 2, /unknown option/, 'run --help'],
  ['token create', 2, /missing required argument 'name'/, 'token create --help'],
  ['runs --status faild', 2, /did you mean "failed"/, 'runs --help'],
  ['run missing.yaml', 2, /^missing\.yaml: there is no such file$/m, 'run --help'],
  ['run count.yml --json', 2, /did you mean "workflows\/count.yaml"/, 'run workflows/count.yaml --json'],
  ['run ./workflows', 2, /it is a folder/, 'run --help'],
  ['run cuont', 2, /did you mean "count"/, 'run count'],
  ['run hello --workspace empty', 2, /no workflow of that name/, 'init --workspace empty'],
  ['run bad.yaml', 2, /^bad\.yaml:3:11: there is no step "nowhere".*4:13: .*mean "own\.square"/s, 'validate bad.yaml'],
  ['validate bad.yaml', 2, /^bad\.yaml:3:11/, 'validate bad.yaml'],
  ['run count --detach', 2, /"count" is required/, 'run count --detach --input count=NUMBER'],
  [
    'run count --input count=many --input tgas=[1]',
    2,
    /did you mean "tags".*"count" must be a number/s,
    "run count --input count=NUMBER --input 'tags=[1]'",
  ],
  ['run masked.yaml --input key=hush', 2, /"n" is required/, 'run masked.yaml --input key=SECRET --input n=NUMBER'],
  ['run count --input count', 2, /name=value/, 'run --help'],
  ['run count --inputs @list.json', 2, /^list\.json: the inputs must be one JSON object$/m, 'run --help'],
  ['run count --inputs {count:1}', 2, /not valid JSON.*column 2/, 'run --help'],
  ['show nothing --data-dir=elsewhere', 2, /There is no run "nothing"/, 'runs --data-dir=elsewhere'],
  ['runs --workspace broken', 2, /stepwell\.yaml:1:1: .*mean "concurrency"/s, 'runs --workspace broken'],
  ['run fails.yaml --data-dir list.json/data', 2, /data folder .* cannot be used/, /^run fails.yaml --data-dir \S+$/],
  ['runs --json', 1, /Cannot reach the database/, 'runs --json', NO_DATABASE],
  ['run count --input count=1', 1, /Cannot reach the database/, 'runs', NO_DATABASE],
  ['runs', 1, /cannot be reached/, `serve --port ${closed}`, { STEPWELL_URL: `http://127.0.0.1:${closed}` }],
];

const BESIDE_SERVE = [
  ['run action.yaml --id action', 1, /this module is broken/, 'replay action'],
  ['run items.yaml --id many', 1, /2 dead items: stepwell items many --state dead.*--with items.yaml/s, 'replay many'],
  ['run waits.yaml --id waits', 4, /waits for the signal/, "signal waits 'all paid'"],
  ['run asks.yaml --id asks', 4, /stepwell reject asks$/m, 'approve asks'],
  ['run once.yaml --id twice --input n=2', 3, /cooldown of 1h/, 'run once.yaml --input n=2'],
  ['approve once', 2, /has already ended/, 'show once'],
  ['queues nothing', 2, /There is no queue/, 'queues'],
  ['prune --older-than 30', 2, /a duration with its unit/, 'prune --help'],
  ['export list.json', 2, /list.json exists already/, /^export list-\d{8}T\d{6}\.json$/],
];

function check(site, expect) {
  return async ([line, code, message, next, env]) => {
    const { exitCode, stdout, stderr } = await site.start(line.split(' '), { env });
    expect({ exitCode, stdout, stderr, next: /: stepwell (.*)$/.exec(stderr)?.[1] }).toEqual({
      exitCode: code,
      stdout: '',
      stderr: expect.stringMatching(message),
      next: typeof next === 'string' ? next : expect.stringMatching(next),
    });
    expect(stderr).not.toMatch(/^\s+at |hush/m);
  };
}

describe.concurrent('without a database', () => {
  let site;
  beforeAll(async () => {
    site = (await Site.create('embedded')).write(FILES);
  });
  afterAll(() => site.close());

  test.for(BEFORE_A_DATABASE)('%s', async (row, { expect }) => {
    await check(site, expect)(row);
    expect(fs.existsSync(path.join(site.dir, '.stepwell'))).toBe(false);
  });

  test('under npx, the next command goes through npx too', async ({ expect }) => {
    const { stderr } = await site.start(['rnu'], { env: { npm_lifecycle_script: "'stepwell'" } });
    expect(stderr).toMatch(/: npx stepwell --help$/);
  });
});

describe.concurrent('with one', () => {
  let site;
  let url;
  beforeAll(async () => {
    site = (await Site.create('embedded')).write(FILES);
    ({ url } = await site.serve());
    await site.json('run', 'once.yaml', '--id', 'once');
  });
  afterAll(() => site.close());

  test.for(BESIDE_SERVE)('%s', (row, { expect }) => check(site, expect)(row));

  test('a wrong token', ({ expect }) => {
    const env = { STEPWELL_URL: url, STEPWELL_TOKEN: 'made-up-and-wrong-token' };
    return check(site, expect)(['show once', 2, /needs a valid token in STEPWELL_TOKEN/, 'show once', env]);
  });

  test('the command works as it is printed, from another folder and whatever the run is called', async ({ expect }) => {
    const id = `-it's $(a) "run"`;
    const shell = (line) =>
      execa('bash', ['-c', `stepwell() { "$NODE" "$PROGRAM" "$@"; }; ${line}`], {
        cwd: path.join(site.dir, 'empty'),
        env: { ...CLEAN_ENV, NODE: process.execPath, PROGRAM: site.program, ID: id },
        extendEnv: false,
        reject: false,
      });
    const { stderr } = await shell('stepwell --workspace .. run ../fails.yaml --id="$ID"');
    const replayed = await shell(/: (stepwell .*)$/.exec(stderr)[1]);
    expect(replayed.stderr).toContain(`Replaying run ${id} of fails`);
  });
});
