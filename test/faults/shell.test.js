// Shell steps under a worker that dies, freezes or stays away.
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { crash } from '../support/site.js';
import { until } from '../support/until.js';

const linesOf = (site, name) =>
  fs.existsSync(path.join(site.dir, name)) ? fs.readFileSync(path.join(site.dir, name), 'utf8') : '';

/** The first attempt writes for ever, from a child that ignores SIGTERM; a later one writes a few lines. */
const BEAT = `
steps:
  - name: beat
    run: |
      if [ -e beats ]; then for n in 1 2 3 4 5; do echo new >> beats; sleep 0.1; done; exit; fi
      echo started
      (trap '' TERM HUP; for n in $(seq 3000); do echo old >> beats; sleep 0.05; done) &
      wait`;

test.concurrent("a killed engine's step dies with it, and its log stays", async ({ open, expect }) => {
  const site = (await open('embedded')).write({ 'w.yaml': BEAT });
  const child = site.cli('run', 'w.yaml', '--id', 'w');
  await until(() => child.said.includes('beat: started'));
  await crash(child);
  expect((await site.cli('logs', 'w')).stdout).toContain('beat: started');
  expect((await site.finished('w')).status).toBe('completed');
  expect(linesOf(site, 'beats')).toMatch(/^(old\n)+(new\n){5}$/);
});

test
  .runIf(process.platform === 'linux')
  .concurrent(
    "a killed engine's agent dies with the tools that it runs in sessions of their own, but a step's daemon stays",
    async ({ open, expect }) => {
      const site = (await open('embedded')).write({
        sleeper: 'echo $$ > $1; exec sleep 100',
        'w.yaml': `steps: {both: {parallel: {branches: [
        {ask: {call: agent.run, args: {prompt: Work.}}},
        {start: {run: "setsid bash sleeper daemon & wait"}}]}}}`,
      });
      const STEPWELL_AGENT_COMMAND = `cd ${site.dir}; (setsid bash sleeper orphan &); setsid env -i bash -c 'setsid bash sleeper tool & wait' & wait`;
      const child = site.start(['run', 'w.yaml'], { env: { STEPWELL_AGENT_COMMAND } });
      const [tool, orphan, daemon] = await Promise.all(
        ['tool', 'orphan', 'daemon'].map((name) => until(() => Number(linesOf(site, name)))),
      );
      const isAlive = (pid) =>
        fs.promises.readFile(`/proc/${pid}/stat`, 'utf8').then(
          (stat) => !stat.includes(') Z '),
          () => false,
        );
      await crash(child);
      await until(async () => !(await isAlive(tool)) && !(await isAlive(orphan)));
      expect(await isAlive(daemon)).toBe(true);
      process.kill(daemon);
    },
  );

test.concurrent('a worker with little memory reads 300 MB of output', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'w.yaml': `secrets: [KEY]\nsteps: [{name: a, run: 'head -c 300000000 /dev/zero | tr "\\0" o | tee >(cat >&2); echo; echo {}'}]`,
  });
  const { stdout } = await site.start(['run', 'w.yaml'], {
    env: { KEY: 'made-up-key', NODE_OPTIONS: '--max-old-space-size=200' },
  });
  expect(stdout).toBe('{}');
});

describe.runIf(servers).concurrent('on a fleet', () => {
  test("a frozen worker's step is ended before another worker takes it", async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'w.yaml': BEAT });
    await site.serve(['scheduler']);
    const { child } = await site.serve(['worker']);
    await site.submit('w.yaml', 'w');
    await until(() => linesOf(site, 'beats'));
    child.kill('SIGSTOP');
    await site.serve(['worker']);
    expect((await site.finished('w')).status).toBe('completed');
    expect(linesOf(site, 'beats')).toMatch(/^(old\n)+(new\n){5}$/);
  });

  const where = (name, more = '') => `${name}: {run: 'echo "${name} \${PWD##*/}" >> ../places'${more}}`;
  const host = (site, name, ...args) =>
    site.write({ [`${name}/.keep`]: '' }).serve(['worker', '--workspace', name, ...args]);

  test("a run's shell steps stay on their host across its restart, and labels choose workers", async ({
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({
      'w.yaml': `
steps:
  ${where('first')}
  pause: {call: http.get, args: {url: "@WITNESS@/pause?hold=go"}}
  fan: {parallel: {in: [1, 2, 3], as: n, steps: {${where('item')}}}}
  ${where('paint', ', runs-on: gpu')}
  ${where('after')}`,
    });
    await site.serve(['scheduler']);
    const first = await host(site, 'a');
    const follower = site.cli('run', 'w.yaml', '--id', 'w');
    await until(() => site.witness.count('pause'));
    await host(site, 'b');
    first.child.kill('SIGTERM');
    await until(() => first.child.said.includes('Stopping'));
    site.witness.open('go');
    await until(() => follower.said.includes('No worker is running on the host of the shell steps before fan/item'));

    await host(site, 'a');
    await until(() => follower.said.includes('No worker with the label "gpu"'));
    expect((await site.cli('show', 'w')).stdout).toMatch(/^Held up .*step paint.*--label gpu$/m);
    await host(site, 'c', '--label', 'gpu');
    expect((await follower).exitCode).toBe(0);
    expect(linesOf(site, 'places')).toBe('first a\nitem a\nitem a\nitem a\npaint c\nafter c\n');
  });

  test('branches with no shell step before them spread out, and fail catchably where their host stays away', async ({
    open,
    expect,
  }) => {
    const site = (await open('postgres')).write({
      'stepwell.yaml': 'hostGrace: 1s',
      'w.yaml': `
steps:
  init: {assign: {ends: []}}
  fan:
    parallel:
      in: [1, 2]
      as: n
      shared: [ends]
      steps:
        meet: {run: 'echo "\${PWD##*/}" >> ../met; until [ -e ../go ]; do sleep 0.05; done'}
        pause: {call: sys.sleep, args: {seconds: 3}}
        guarded:
          try: {steps: {again: {run: basename "$PWD", result: r}, keep: {assign: {_: "\${array.push(ends, r.stdout)}"}}}}
          except: {as: e, assign: {_: "\${array.push(ends, e.code)}"}}
  done: {return: "\${list.sort(ends)}"}`,
    });
    await site.serve(['scheduler']);
    const [, leaving] = await Promise.all(['a', 'b'].map((name) => host(site, name, '--concurrency', '1')));
    await site.submit('w.yaml', 'w');
    await until(() => linesOf(site, 'met').length === 4);
    leaving.child.kill('SIGTERM');
    await until(() => leaving.child.said.includes('Stopping'));
    site.write({ go: '' });
    expect((await site.finished('w')).output).toEqual(['a\n', 'host_lost']);
  });
});
