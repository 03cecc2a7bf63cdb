// The ways in which a newcomer gets Stepwell and first runs it.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe } from 'vitest';
import { test } from './support/fixtures.js';
import { CLEAN_ENV, ROOT } from './support/site.js';

const env = Object.fromEntries(
  Object.entries(CLEAN_ENV).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
const run = (cwd, file, ...args) => execa(file, args, { cwd, env, extendEnv: false });

describe('a newcomer', () => {
  test('runs the example with npm start', async ({ open, expect }) => {
    const site = await open('embedded');
    const { stdout, stderr } = await execa('npm', ['start', '--silent'], {
      cwd: ROOT,
      env: { ...env, STEPWELL_DATA_DIR: site.dir },
      extendEnv: false,
    });
    expect(JSON.parse(stdout)).toEqual({ stations: 120, warmest: 'station-41', meanCelsius: 15 });
    expect(stderr).toContain('will be retried');
  });

  // Installing from git builds and packs the package, so this covers the packed form too.
  test('installs from a git URL in another folder, and runs a workflow', { timeout: 600_000 }, async ({
    open,
    expect,
  }) => {
    const site = (await open('embedded')).write({
      'app/package.json': '{"type": "module"}',
      'app/actions/own.ts': `
        import { defineAction, type Run, type Stepwell } from 'stepwell/sdk';
        export const twice = defineAction({ run: ({ n }: { n: number }) => n * 2 });
        // @ts-expect-error: the SDK's types are installed with it
        export const wrong = () => defineAction({});
        interface Order { readonly id: number }
        export async function typed(stepwell: Stepwell, inputs: Order): Promise<[Run, number, string | null]> {
          await stepwell.call('workflows.start', { workflow: 'w', inputs, wait: 5 });
          // @ts-expect-error: there is no such operation
          await stepwell.call('queues.drop', { queue: 'q' });
          // @ts-expect-error: it needs a queue
          await stepwell.call('queues.get', {});
          for await (const { cause } of stepwell.list('runs.items', { run: 'r', state: 'dead' })) cause?.trim();
          (await stepwell.call('runs.get', { run: 'r' })).inputs.order;
          const { obstacle } = await stepwell.planReplay('r', { items: ['a', 1], set: inputs });
          return [await stepwell.start('w', inputs), (await stepwell.call('queues.get', { queue: 'q' })).pending, obstacle];
        }`,
      'app/w.yaml':
        'steps: {a: {call: http.get, args: {url: "@WITNESS@/21"}, result: r}, b: {call: own.twice, args: {n: "${+r.body}"}, result: n}, c: {return: "${n}"}}',
    });
    const [repository, app] = ['repository', 'app'].map((name) => path.join(site.dir, name));
    const ignored = new Set(['.git', '.turbo', '.stepwell', 'dist', 'node_modules']);
    fs.cpSync(ROOT, repository, { recursive: true, filter: (file) => !ignored.has(path.basename(file)) });
    await run(repository, 'git', 'init', '--quiet');
    await run(repository, 'git', 'add', '--all');
    await run(
      repository,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@localhost',
      'commit',
      '--quiet',
      '--no-gpg-sign',
      '-m',
      'test',
    );

    await run(app, 'npm', 'install', '--prefer-offline', `git+file://${repository}`);
    expect((await run(app, 'npx', '--no-install', 'stepwell', 'run', 'w.yaml')).stdout).toBe('42');
    await run(
      app,
      path.join(ROOT, 'node_modules/.bin/tsc'),
      '--noEmit',
      '--strict',
      '--module',
      'nodenext',
      'actions/own.ts',
    );
    expect(fs.readdirSync(path.join(app, 'node_modules/stepwell'))).not.toContain('packages');
  });
});
