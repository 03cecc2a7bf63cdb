// The command as a user meets it: messages, exit codes, settings, and what goes to which stream.
import fs from 'node:fs';
import { describe } from 'vitest';
import { test } from './support/fixtures.js';

const COUNT = 'args: {count: {type: number}, tags: {type: array}}\nsteps: {done: {return: "${args}"}}';

describe.concurrent('stepwell', () => {
  test('checks files without running their actions or opening a database', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'workflows/count.yaml': COUNT,
      'bad.yaml': 'steps:\n  a:\n    next: nowhere\n  b: {call: own.sqaure}\n',
      'actions/own.mjs': 'throw new Error("validating must not run this");\nexport function square() {}',
      'utf16.yaml': Buffer.from(`\ufeff${COUNT}`, 'utf16le'),
      'huge.yaml': `#${' '.repeat(2 ** 20)}`,
    });
    expect(await site.cli('validate', '.')).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringMatching(/huge\.yaml: .* 1 MiB.*utf16\.yaml: it is not UTF-8.*3 of 4 files have faults/s),
    });
    expect([await site.json('runs', '--json'), (await site.cli('validate')).stdout]).toEqual([[], '1 file is valid.']);
    expect(fs.existsSync(`${site.dir}/.stepwell`)).toBe(false);
  });

  test('has colours only on a terminal, and none under NO_COLOR', async ({ open, expect }) => {
    const site = await open('embedded');
    const isColoured = async (preload, more) => {
      const env = { TERM: 'xterm', CI: undefined, NO_COLOR: undefined, ...more };
      return (await site.start(['--help'], { preload, env })).stdout.includes('\x1b[');
    };
    expect([
      await isColoured('terminal.mjs'),
      await isColoured('terminal.mjs', { NO_COLOR: '1' }),
      await isColoured(undefined, { FORCE_COLOR: '1' }),
    ]).toEqual([true, false, false]);
  });

  test('takes flags over variables over the settings file, and names a bad setting', async ({ open, expect }) => {
    const site = (await open('embedded')).write({ 'sub/stepwell.yaml': 'limits:\r  fileBytes: 10\r', 'w.yaml': COUNT });
    const said = async (env, ...args) => (await site.start([...args, '--workspace', 'sub'], { env })).stderr;
    expect(await said({}, 'validate', 'w.yaml')).toContain('limit of 10 bytes');
    expect(await said({ STEPWELL_LIMITS_FILE_BYTES: '1KiB', DATABASE_URL: 'mine' }, 'validate', 'w.yaml')).toBe('');
    expect(await said({ STEPWELL_CONCURRENCY: '5' }, 'serve', '--concurrency', 'x')).toBe(
      '--concurrency must be a whole number from 1.\nFor its options and examples: stepwell serve --help',
    );
    expect(await said({ STEPWELL_REDIS_URL: 'redis://127.0.0.1:1' }, 'runs')).toContain('needs a database URL');
    site.write({ 'sub/stepwell.yaml': 'databseUrl: postgres://me:made-up-secret@db/x\nconcurrency: 0\n' });
    const faults = await said({}, 'runs');
    expect(faults).toMatch(
      /stepwell\.yaml:1:1: .*did you mean "databaseUrl".*stepwell\.yaml:2:1: "concurrency" must be/s,
    );
    expect(faults).not.toContain('made-up-secret');
  });

  test("outlives an action's stray rejection, and never exits 0 with its run unfinished", async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'actions/own.mjs':
        'export function stray() { Promise.reject(new Error("forgotten")); }\nexport const quit = () => process.exit(0);',
      'w.yaml': 'steps: {a: {call: own.stray}, b: {call: own.quit}}',
    });
    expect(await site.cli('run', 'w.yaml')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(
        /lack an "await".*forgotten.*An action ended this process.*: stepwell resume \S+$/s,
      ),
    });
  });

  test('prints only the result on stdout, and shows a run without obeying its text', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'package.json': '{"type": "commonjs"}',
      'actions/noisy.js': 'export function chat() { console.log("chatter"); setInterval(() => {}, 1000); return 1; }',
      'inputs.json': '\ufeff{"count": 1,\r\n"tags": ["\\u001b[2J"]}',
      'w.yaml': `\ufeffargs: {count: {type: number}, tags: {type: array}}
steps:
  chat: {call: noisy.chat}
  each:
    parallel:
      in: [1, 2, 3]
      as: n
      onError: ignore
      steps:
        check: {switch: [{condition: "\${n == 2}", raise: "\${args.tags[0]}"}]}
        note: {call: sys.log, args: {message: "\${args.tags[0]}", level: warn}}
  done: {return: "\${args.count}"}`.replaceAll('\n', '\r\n'),
    });
    const { stdout, stderr } = await site.cli(
      'run',
      'w.yaml',
      '--id',
      'w',
      '--inputs',
      '@inputs.json',
      '--input',
      'count=2',
    );
    expect([stdout, stderr]).toEqual([
      '2',
      expect.stringMatching(/chatter.*✓ chat.*each\/note \[0\]: warn: \\u001b\[2J.*w completed in/s),
    ]);

    const shown = (await site.cli('show', 'w')).stdout;
    expect(shown).toMatch(/^Status +completed$/m);
    expect(shown).toMatch(/ {2}note +sys\.log .* 2 done$/m);
    expect(shown).toMatch(/^each\/check\/0 \[1\] +\\u001b\[2J$/m);
    expect((await site.cli('runs')).stdout).toMatch(/^w +w +completed/m);
  });
});
