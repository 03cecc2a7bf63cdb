// The embedded database: one holder at a time, and safe against a death at any moment.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { crash, get } from '../support/site.js';
import { until } from '../support/until.js';

const HELD = `concurrency: {limit: 1}\nsteps: {a: {try: ${get('${run.id}?hold=${run.id}')}, finally: ${get('${run.id}-tidy')}}, b: {return: "\${run.id}"}}`;

describe.concurrent('embedded', () => {
  test('a run that is killed again and again, at any moment, gives the same result', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'stepwell.yaml': 'limits: {stepCrashes: 99}',
      'w.yaml': `
steps:
  init: {assign: {total: 0, log: ""}}
  rounds:
    for:
      in: [a, b, c]
      as: round
      steps:
        each:
          parallel:
            in: \${array.range(60)}
            as: n
            shared: [total]
            concurrencyLimit: 5
            steps:
              fetch: ${get('${round}${n}?fails=${+(n % 7 == 0)}', 'result: r, retry: {attempts: 2, delay: 10ms}')}
              add: {assign: {total: "\${total + +text.substring(r.body, 1)}"}}
        note: {assign: {log: "\${log}\${round}=\${total} "}}
  done: {return: "\${log}"}`,
    });
    const { witness } = site;
    // The first kills land in the first start, and the later ones in the midst of the work.
    const moments = [() => sleep(400), () => sleep(900), () => sleep(1500)];
    for (const count of [3, 31, 62, 69, 110, 160]) moments.push(() => until(() => witness.requests.length >= count));
    for (const moment of moments) {
      const child = site.cli('run', 'w.yaml', '--id', 'w');
      await moment();
      await crash(child);
    }
    expect(await site.json('run', 'w.yaml', '--id', 'w')).toBe('a=1770 b=3540 c=5310 ');
    expect(witness.requests.length).toBeLessThanOrEqual(180 + 27 + moments.length * 5);
    expect(new Set(witness.requests.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(180);
  });

  test('a first start that is cut off leaves nothing in the way, and the folder is private and ignored', async ({
    open,
    expect,
  }) => {
    const site = (await open('embedded')).write({ 'w.yaml': 'steps: {a: {return: 1}}' });
    const folder = path.join(site.dir, '.stepwell');
    expect((await site.start(['run', 'w.yaml'], { preload: 'die-at-rename.mjs' })).signal).toBe('SIGKILL');
    expect(await site.json('run', 'w.yaml')).toBe(1);
    expect(fs.readdirSync(folder).sort()).toEqual(['.gitignore', 'holder', 'host', 'postgres']);
    expect(['', 'holder', 'postgres'].map((name) => fs.statSync(path.join(folder, name)).mode & 0o077)).toEqual([
      0, 0, 0,
    ]);

    fs.writeFileSync(path.join(folder, 'postgres/PG_VERSION'), '12\n');
    expect(await site.cli('runs')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('belongs to Postgres 12'),
    });
  });

  test('beside a run, reading and deciding do not wait, and another run waits its turn, even in a deep folder', async ({
    open,
    expect,
  }) => {
    const site = (await open('embedded')).write({ 'w.yaml': HELD });
    const { witness } = site;
    site.env.STEPWELL_DATA_DIR = path.join(site.dir, 'deep'.repeat(40));
    const first = site.cli('run', 'w.yaml', '--id', 'first');
    await until(() => witness.count('first'));
    const [second, twin] = [site.cli('run', 'w.yaml', '--id', 'second'), site.cli('resume', 'first')];
    await until(() => second.said.includes('Waiting for run first') && twin.said.includes('following it'));
    expect(await site.json('runs', '--json')).toMatchObject([{ id: 'first', status: 'running' }]);

    witness.open('second');
    expect((await site.cli('cancel', 'first')).exitCode).toBe(0);
    expect([(await first).exitCode, (await twin).exitCode, (await second).stdout]).toEqual([1, 1, '"second"']);
    expect(witness.keys()).toEqual(['first', 'first-tidy', 'second', 'second-tidy']);
  });

  test('the lock is never taken from a frozen process', async ({ open, expect }) => {
    const site = (await open('embedded')).write({ 'w.yaml': HELD });
    const frozen = site.cli('run', 'w.yaml', '--id', 'w');
    await until(() => site.witness.count('w'));
    frozen.kill('SIGSTOP');
    const reader = site.cli('runs', '--json');
    await until(() => reader.said.includes('does not answer'));
    frozen.kill('SIGCONT');
    expect(JSON.parse((await reader).stdout)).toMatchObject([{ status: 'running' }]);
    site.witness.open('w');
    expect([(await frozen).stdout, site.witness.count('w')]).toEqual(['"w"', 1]);
  });

  test('the lock holds on Alpine too', async ({ open, expect }) => {
    const site = (await open('embedded')).write({ 'w.yaml': HELD });
    const { child } = await site.serve([], { preload: 'alpine.mjs' });
    const second = site.start(['serve'], { preload: 'alpine.mjs' });
    await until(() => second.said.includes('\n'));
    expect(second.said).toContain(`(process ${child.pid}) has this data folder`);
  });

  test.runIf(servers)('where the lock cannot be loaded it says so, and a server works', async ({ open, expect }) => {
    const run = async (mode) =>
      (await open(mode))
        .write({ 'w.yaml': 'steps: {a: {return: 1}}' })
        .start(['run', 'w.yaml', '--detach'], { preload: 'no-addons.mjs' });
    expect(await Promise.all([run('embedded'), run('postgres')])).toMatchObject([
      {
        exitCode: 2,
        stderr: expect.stringMatching(
          /^The embedded database needs a file lock.*Exec format error.*STEPWELL_DATABASE_URL/,
        ),
      },
      { exitCode: 0 },
    ]);
  });

  test('a killed run blocks no new one, is mentioned, and is left to resume or serve', async ({ open, expect }) => {
    const site = (await open('embedded')).write({ 'w.yaml': HELD });
    const { witness } = site;
    for (const id of ['one', 'two']) {
      const child = site.cli('run', 'w.yaml', '--id', id);
      await until(() => witness.count(id));
      await crash(child);
    }
    witness.open('three');
    const watcher = site.cli('logs', 'one', '-f');
    expect(await site.cli('run', 'w.yaml', '--id', 'three')).toMatchObject({
      stdout: '"three"',
      stderr: expect.stringContaining('stepwell resume one'),
    });
    expect(witness.keys()).toEqual(['one', 'two', 'three', 'three-tidy']);

    await site.serve();
    await until(() => witness.count('one') === 2);
    witness.open('one');
    witness.open('two');
    const beside = await site.cli('resume', 'two');
    expect([beside.stdout, beside.stderr, (await watcher).exitCode]).toEqual([
      '"two"',
      expect.stringContaining('"stepwell serve"'),
      0,
    ]);
    expect([witness.keys().slice(4), witness.peak]).toEqual([['one', 'one-tidy', 'two', 'two-tidy'], 1]);
  });

  test('Ctrl-C cancels the run and runs its finally; a cancel with nobody there leaves that to resume', async ({
    open,
    expect,
  }) => {
    const site = (await open('embedded')).write({ 'w.yaml': HELD });
    const { witness } = site;
    const live = site.cli('run', 'w.yaml', '--id', 'live', '--json');
    await until(() => witness.count('live'));
    live.kill('SIGINT');
    expect([(await live).exitCode, JSON.parse((await live).stdout).status]).toEqual([1, 'cancelled']);

    const dead = site.cli('run', 'w.yaml', '--id', 'dead');
    await until(() => witness.count('dead'));
    await crash(dead);
    expect((await site.cli('cancel', 'dead')).stderr).toContain('stepwell resume dead');
    expect((await site.finished('dead')).status).toBe('cancelled');
    expect(witness.keys()).toEqual(['live', 'live-tidy', 'dead', 'dead-tidy']);
  });
});
