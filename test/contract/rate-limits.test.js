// Cooldowns and buckets, decided once for the whole installation.
import { describe } from 'vitest';
import { canRun, test } from '../support/fixtures.js';
import { crash, get } from '../support/site.js';
import { until } from '../support/until.js';

const limited = (name, header) =>
  `name: ${name}\n${header}\nsteps: {a: ${get("${run.workflow}?hold=${args.hold ?? ''}&status=${args.status ?? 200}")}}`;
const COOLDOWN = 'limits: [{type: cooldown, after: 1h}]';

// The queue has no part in a limit, so Redis adds nothing to Postgres here.
describe.concurrent.each(['embedded', 'postgres'])('%s', (mode) => {
  test.runIf(canRun(mode))(
    'a burst gets one run past a cooldown; force needs a reason and leave',
    async ({ open, expect }) => {
      const site = (await open(mode)).write({
        'w.yaml': limited('w', COOLDOWN),
        'any.yaml': limited('any', 'limits: [{type: cooldown, after: 1h, on: any}]\nforce_allowed: false'),
      });
      const { witness } = site;
      await site.serve();
      const burst = await Promise.all(
        [1, 2, 3, 4].map(() => site.cli('run', 'w.yaml', '--detach', '--input', 'hold=go', '--input', 'status=500')),
      );
      expect(burst.map(({ exitCode }) => exitCode).sort()).toEqual([0, 3, 3, 3]);
      witness.open('go');
      await site.finished(burst.find(({ exitCode }) => exitCode === 0).stdout);

      // The failure started no cooldown; the success does.
      expect((await site.cli('run', 'w.yaml')).exitCode).toBe(0);
      const { exitCode, stdout, stderr } = await site.cli('run', 'w.yaml', '--json');
      const { status, error } = JSON.parse(stdout);
      expect([exitCode, status, error.code, stderr]).toEqual([
        3,
        'rejected',
        'rate_limited',
        expect.stringMatching(/cooldown of 1h.*try again in/),
      ]);
      expect(error.retryAfterSeconds).toBeGreaterThan(3400);
      expect((await site.cli('run', 'w.yaml', '--force', ' ')).exitCode).toBe(2);
      expect(await site.json('run', 'w.yaml', '--force', 'hot fix', '--json')).toMatchObject({
        status: 'completed',
        force: 'hot fix',
      });

      const codes = [];
      for (const args of [['--input', 'status=500'], [], ['--force', 'please']])
        codes.push((await site.json('run', 'any.yaml', '--json', ...args)).error.code);
      expect([codes, witness.count('w'), witness.count('any')]).toEqual([
        ['http', 'rate_limited', 'force_not_allowed'],
        3,
        1,
      ]);
    },
  );

  test.runIf(canRun(mode))(
    'child runs obey both limits, and whoever waits as told gets in',
    async ({ open, expect }) => {
      const many = (name) => `
  ${name}: {parallel: {in: "\${array.range(6)}", as: n, onError: ignore, steps: {a: {call: workflow.run, args: {name: ${name}}}}}}`;
      const site = (await open(mode)).write({
        'workflows/cool.yaml': limited('cool', COOLDOWN),
        'workflows/bucket.yaml': limited('bucket', 'limits: [{type: bucket, capacity: 2, refill: 1/1h}]'),
        'workflows/quick.yaml': limited('quick', 'limits: [{type: bucket, capacity: 1, refill: 1/3s}]'),
        'w.yaml': `steps:${many('cool')}${many('bucket')}
  first: {call: workflow.run, args: {name: quick}}
  second: {call: workflow.run, args: {name: quick}, retry: {attempts: 2, delay: 0}}`,
      });
      await site.serve();
      expect((await site.cli('run', 'w.yaml')).exitCode).toBe(0);
      expect(['cool', 'bucket', 'quick'].map(site.witness.count)).toEqual([1, 2, 2]);
      expect(await site.json('runs', '--workflow', 'bucket', '--status', 'rejected', '--json')).toHaveLength(4);
    },
  );
});

test.concurrent('on a laptop, a killed run starts no cooldown', async ({ open, expect }) => {
  const site = (await open('embedded')).write({ 'w.yaml': limited('w', COOLDOWN) });
  const child = site.cli('run', 'w.yaml', '--input', 'hold=never');
  await until(() => site.witness.count('w'));
  await crash(child);
  expect([(await site.cli('run', 'w.yaml')).exitCode, (await site.cli('run', 'w.yaml')).exitCode]).toEqual([0, 3]);
});
