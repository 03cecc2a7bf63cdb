// A backlog, and a step that kills its worker, hold up nobody else.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { canRun, servers, test } from '../support/fixtures.js';
import { startRedisWith } from '../support/redis.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const HELD = `steps: {a: ${get('${run.workflow}?hold=go')}}`;

async function startMany({ ok }, workflow, count) {
  for (let left = count; left > 0; left -= 1000)
    await ok(`workflows/${workflow}/runs/batch`, { runs: Array(Math.min(left, 1000)).fill({}) });
}

describe.concurrent('a backlog', () => {
  test.for(['embedded', 'redis'].filter(canRun))(
    'lets other workflows have their share of the slots (%s)',
    async (mode, { open, expect }) => {
      const site = (await open(mode)).write(
        Object.fromEntries(['busy', 'quiet', 'other'].map((name) => [`workflows/${name}.yaml`, HELD])),
      );
      const { witness } = site;
      const service = await startService(site, ['--concurrency', '4']);
      /** Ends the steps that are running, and waits for the next ones. */
      const wave = async () => {
        await until(() => witness.held().length === 4);
        const keys = witness.held().map(({ key }) => key);
        await service.ok('runs?wait=1', { source: 'priority: -1\nsteps: {a: {call: sys.log}}' });
        for (const request of witness.held()) request.answer();
        return keys;
      };
      const wavesUntil = async (isDone) => {
        let count = 1;
        while (count < 30 && !isDone(await wave())) count += 1;
        return count;
      };
      await startMany(service, 'busy', 300);
      await startMany(service, 'quiet', 1);
      expect(await wavesUntil((keys) => keys.includes('quiet'))).toBeLessThan(30);
      await startMany(service, 'other', 300);
      await wavesUntil(() => witness.count('other') >= 6);
      const before = witness.count('busy');
      await wavesUntil(() => witness.count('busy') >= before + 6);
      expect([witness.count('other') >= 6, witness.count('busy') >= before + 6]).toEqual([true, true]);
    },
  );

  const fanOut = (key, count, limit) =>
    `steps: {each: {parallel: {in: "\${array.range(${count})}", as: n, concurrencyLimit: ${limit}, steps: {a: ${get(`${key}?hold=go`)}}}}}`;

  /** Lets the steps in four slots take `stepMs` each, for as long as `goesOn` says. */
  async function work(witness, stepMs, goesOn) {
    while (goesOn()) {
      await until(() => witness.held().length === 4);
      await sleep(stepMs);
      for (const request of witness.held()) request.answer();
    }
  }

  test.for(['embedded', 'redis'].filter(canRun))(
    'lets a very wide fan-out have its share too (%s)',
    async (mode, { open, expect }) => {
      const site = (await open(mode)).write({
        'workflows/busy.yaml': HELD,
        'workflows/wide.yaml': fanOut('wide', 400, 400),
      });
      const { witness } = site;
      // A backlog keeps the embedded database busy, so it runs as fast as it does for users.
      site.nodeFlags = [];
      const service = await startService(site, ['--concurrency', '4']);
      await startMany(service, 'busy', 450);
      await startMany(service, 'wide', 1);
      await work(witness, 200, () => witness.count('wide') < 8 && witness.count('busy') < 400);
      expect(witness.count('wide')).toBeGreaterThanOrEqual(8);
    },
  );

  test.runIf(servers)(
    'lets a very wide fan-out have its share beside steady work that hardly waits',
    async ({ open, expect }) => {
      const site = (await open('redis')).write({
        'workflows/steady.yaml': fanOut('steady', 3000, 8),
        'workflows/wide.yaml': fanOut('wide', 400, 400),
      });
      const { witness } = site;
      const service = await startService(site, ['--concurrency', '4']);
      await startMany(service, 'steady', 1);
      await until(() => witness.held().length === 4);
      await startMany(service, 'wide', 1);
      await work(witness, 50, () => witness.count('wide') < 20 && witness.count('steady') < 1500);
      expect(witness.count('wide')).toBeGreaterThanOrEqual(20);
    },
  );

  test.runIf(servers)(
    "keeps the successors of a very wide fan-out's tasks below a small run",
    async ({ open, expect }) => {
      const site = (await open('redis')).write({
        'workflows/wide.yaml': `runs-on: held\n${fanOut('wide', 900, 400)}`,
        'workflows/small.yaml': `runs-on: held\n${HELD}`,
      });
      const { witness } = site;
      // A fan-out that yields while it opens needs a slot to go on in, so the held steps get a worker of their own.
      const service = await startService(site);
      const count = async (which) =>
        (await site.sql(`select from stepwell.tasks where kind = 'call' and ${which}`)).length;
      const wave = async () => {
        for (const request of witness.held()) request.answer();
        await until(() => witness.held().length === 20);
      };
      await startMany(service, 'wide', 1);
      await until(async () => (await count('true')) === 400);
      const usual = await count('priority = 0');
      await site.serve(['worker', '--label', 'held', '--concurrency', '20']);
      while (witness.count('wide') < 200) await wave();
      expect(await count('priority = 0')).toBeLessThanOrEqual(usual);
      await startMany(service, 'small', 1);
      for (let waves = 0; waves < 5 && witness.count('small') === 0; waves += 1) await wave();
      expect(witness.count('small')).toBe(1);
    },
  );

  test.runIf(servers)(
    'takes a bounded room in Redis, and drains although Redis was full',
    async ({ own, open, expect }) => {
      const redis = await own(startRedisWith([]));
      const site = (await open('redis', { redisUrl: redis.url })).write({
        'workflows/w.yaml': 'steps: {a: {return: 1}}',
      });
      await site.serve(['scheduler']);
      const service = await startService(site, ['ledger']);
      await startMany(service, 'w', 6000);
      const [key] = await redis.command('keys', '*:prioritized');
      expect(await redis.command('zcard', key)).toBeLessThanOrEqual(4000);

      const used = Number(/used_memory:(\d+)/.exec(await redis.command('info', 'memory'))[1]);
      const [waiting] = (await service.ok('runs?limit=1')).data;
      expect((await site.cli('why', waiting.id)).stderr).toBe('');
      await redis.command('config', 'set', 'maxmemory', 1);
      const { id } = await service.ok('workflows/w/runs', {});
      expect((await service.ok(`runs/${id}/why`)).reasons.map(({ message }) => message)).toContain(
        'The job broker is out of memory. No worker gets a step until Redis works again.',
      );
      expect((await site.cli('why', id)).stdout).toContain('The job broker is out of memory.');
      await redis.command('config', 'set', 'maxmemory', used - 100_000);
      await site.serve(['worker', '--concurrency', '200']);
      await until(
        async () => (await site.sql('select from stepwell.runs where finished_at is null limit 1')).length === 0,
      );
      expect(await site.sql('select status, count(*)::int from stepwell.runs group by 1')).toEqual([
        { status: 'completed', count: 6001 },
      ]);
    },
  );
});

describe.concurrent('a step that kills its worker', () => {
  /** One of 9 items is the culprit. Gives how many processes died, and the items that failed. */
  async function runBeside(site, crime) {
    site.write({
      'actions/own.mjs': `import { setTimeout as sleep } from 'node:timers/promises';
        export async function work({ n }) {
          if (n === 5) setTimeout(() => { ${crime} }, 300);
          await sleep(1500);
        }`,
      'w.yaml': `steps: {each: {parallel: {in: "\${array.range(9)}", as: n, onError: ignore, steps: {a: {call: own.work, args: {n: "\${n}"}}}}}}`,
    });
    let [ended, crashes] = [await site.cli('run', 'w.yaml', '--id', 'w'), 0];
    for (; ended.exitCode !== 0 && crashes < 20; crashes += 1) ended = await site.cli('resume', 'w');
    const dead = await site.json('items', 'w', '--state', 'dead', '--json');
    return { crashes, dead: dead.map(({ key, error }) => [key, error.code, error.message]) };
  }

  test('is named where it throws, after one crash', async ({ open, expect }) => {
    expect(await runBeside(await open('embedded'), "throw new Error('stray')")).toEqual({
      crashes: 1,
      dead: [['5', 'crashed', 'its action threw an error that nothing caught: stray']],
    });
  });

  test.runIf(servers)('has its neighbours say why they wait', async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'w.yaml': HELD });
    const { ok } = await startService(site, ['ledger']);
    await site.submit('w.yaml', 'w');
    await site.sql('update stepwell.tasks set crashes = 2');
    expect((await ok('runs/w/why')).reasons.map(({ message }) => message)).toContainEqual(
      expect.stringContaining('was present at 2 crashes of a worker, and waits for its turn'),
    );
  });

  test('is found by halving where it leaves no trace, and no other fails', async ({ open, expect }) => {
    const { crashes, dead } = await runBeside(await open('embedded'), "process.kill(process.pid, 'SIGKILL')");
    expect(dead).toEqual([['5', 'crashed', expect.stringContaining('its worker died during this step')]]);
    expect(crashes).toBeLessThanOrEqual(7);
  });
});
