// Redis may lose, repeat or withhold jobs: work is delayed, never lost or doubled.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startProxy } from '../support/proxy.js';
import { redisCommand, startRedis } from '../support/servers.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'fan.yaml': `steps: {each: {parallel: {in: "\${array.range(30)}", as: n, concurrencyLimit: 10, steps: {a: ${get("item${n}?hold=${n < 10 ? 'first' : 'second'}")}}}}}`,
  'sleep.yaml': `steps: {before: ${get('before')}, nap: {call: sys.sleep, args: {seconds: 6}}, after: ${get('after')}}`,
  'retry.yaml': `steps: {a: ${get('retry?fails=1', 'retry: {attempts: 2, delay: 6s}')}}`,
  'one.yaml': `steps: {a: ${get('${run.id}?hold=first')}}`,
};
const ITEMS = Array.from({ length: 30 }, (_, n) => `item${n}`);

describe.runIf(servers).concurrent('Redis', () => {
  const begin = async ({ own, open }) => {
    const redis = await own(startRedis(servers.source));
    const proxy = await own(startProxy(redis.url));
    const site = (await open('redis', { redisUrl: proxy.url })).write(FILES);
    const service = await startService(site, ['--concurrency', '4']);
    return {
      ...service,
      site,
      witness: site.witness,
      redis,
      proxy,
      command: (...words) => redisCommand(redis.url, ...words),
    };
  };
  const statusesOf = (finished, ids) => Promise.all(ids.map(async (id) => (await finished(id)).status));

  test.for(['emptied', 'rolled back'])(
    'is %s under a sleep, a back-off, a fan-out and a schedule',
    async (fault, { own, open, expect }) => {
      const { site, witness, child, redis, command, submit, finished } = await begin({ own, open });
      const ids = ['sleep', 'retry', 'fan'];
      for (const id of ['sleep', 'retry']) await submit(`${id}.yaml`, id);
      await until(() => witness.count('before') && witness.count('retry'));
      await submit('fan.yaml', 'fan');
      await until(() => witness.held().length === 4);
      if (fault === 'rolled back') await command('save');
      site.write({ 'workflows/cron.yaml': 'triggers: [{cron: "* * * * * *"}]\nsteps: {a: {return: 1}}' });
      const ticks = () => site.sql(`select id, status from stepwell.runs where workflow = 'cron'`);
      // Every slot is busy, so the jobs of these ticks are in Redis.
      const { length: queued } = await until(async () => (await ticks()).length > 0 && ticks());
      await (fault === 'emptied' ? command('flushall') : redis.crash());
      witness.open('first');
      witness.open('second');
      expect(await statusesOf(finished, ids)).toEqual(ids.map(() => 'completed'));
      expect(witness.keys().sort()).toEqual([...ITEMS, 'after', 'before', 'retry', 'retry'].sort());
      const due = await until(async () => (await ticks()).length > queued && ticks(), 'the schedule fires again');
      await until(async () => {
        const completed = (await ticks()).filter(({ status }) => status === 'completed').map(({ id }) => id);
        return due.every(({ id }) => completed.includes(id));
      }, 'the ticks from before and after the loss complete');
      // The log has no line for each job that was in flight.
      expect(child.said).not.toMatch(/job [\da-f-]{36}/i);
    },
  );

  test('is restored from an old dump, which brings finished jobs back', async ({ own, open, expect }) => {
    const { witness, redis, command, submit, finished } = await begin({ own, open });
    await submit('fan.yaml', 'fan');
    await until(() => witness.held().length === 4);
    await command('save');
    witness.open('first');
    await until(() => witness.held().filter(({ gate }) => gate === 'second').length === 4);
    await redis.crash();
    expect((await command('keys', 'stepwell:*:*-*.*')).length).toBeGreaterThanOrEqual(10);
    witness.open('second');
    expect(await statusesOf(finished, ['fan'])).toEqual(['completed']);
    expect(witness.keys().sort()).toEqual(ITEMS.toSorted());
  });

  test('loses only its locks while every slot is busy', async ({ own, open, expect }) => {
    const { witness, ok, command, submit } = await begin({ own, open });
    await submit('fan.yaml', 'fan');
    await until(() => witness.held().length === 4);
    expect(await command('del', ...(await command('keys', '*:lock')))).toBe(4);
    const later = Array.from({ length: 20 }, (_, n) => `later${n}`);
    const source = FILES['one.yaml'].replace('@WITNESS@', witness.url);
    for (const id of later) await ok('runs', { id, source });
    witness.open('first');
    witness.open('second');
    for (const id of ['fan', ...later]) expect((await ok(`runs/${id}?wait=80`)).status).toBe('completed');
    expect(witness.keys().sort()).toEqual([...ITEMS, ...later].sort());
  });

  test('holds a failed or finished job for a task that is still to do, and then for its replays', async ({
    own,
    open,
    expect,
  }) => {
    const redis = await own(startRedis(servers.source));
    const site = (await open('redis', { redisUrl: redis.url })).write(FILES);
    const ids = ['failed', 'completed'];
    for (const id of ids) {
      await site.submit('one.yaml', id);
      const [queued] = await redisCommand(redis.url, 'keys', '*:prioritized');
      const [job] = await redisCommand(redis.url, 'zpopmin', queued);
      await redisCommand(redis.url, 'zadd', queued.replace(/prioritized$/, id), Date.now(), job);
      site.witness.broken.add(id);
    }
    site.witness.open('first');
    const { ok } = await startService(site);
    for (const id of ids) {
      const ends = [await ok(`runs/${id}?wait=80`), await ok(`runs/${id}/replay?wait=80`, {})];
      site.witness.broken.delete(id);
      ends.push(await ok(`runs/${id}/replay?wait=80`, {}));
      expect([...ends.map(({ status }) => status), site.witness.count(id)]).toEqual([
        'failed',
        'failed',
        'completed',
        3,
      ]);
    }
  });

  test.for(['refuse', 'swallow'])(
    'is behind a network that will %s everything for a while',
    async (fault, { own, open, expect }) => {
      const { site, witness, proxy, submit, finished } = await begin({ own, open });
      await submit('sleep.yaml', 'sleep');
      await until(async () => (await site.sql("select from stepwell.tasks where kind = 'sleep'")).length > 0);
      proxy[fault]();
      // Nothing new is submitted: a new job would hide a worker that has stopped listening.
      await until(async () => (await site.sql("select from stepwell.tasks where path = 'after'")).length > 0);
      await sleep(2000);
      expect(witness.count('after')).toBe(0);
      proxy.pass();
      await until(() => witness.count('after'));
      expect([(await finished('sleep')).status, witness.keys()]).toEqual(['completed', ['before', 'after']]);
    },
  );

  test('is away when a run is submitted and when the fleet starts', async ({ own, open, expect }) => {
    const proxy = await own(startProxy(servers.redisUrl));
    const site = (await open('redis', { redisUrl: proxy.url })).write(FILES);
    proxy.refuse();
    const { exitCode, stderr } = await site.cli('run', 'one.yaml', '--id', 'kept', '--detach');
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('delays work but loses none')]);
    await site.serve();
    site.witness.open('first');
    proxy.pass();
    expect((await site.finished('kept')).status).toBe('completed');
  });

  test('has an eviction policy, which gets a warning', async ({ own, open, expect }) => {
    const redis = await own(startRedis(servers.source));
    await redisCommand(redis.url, 'config', 'set', 'maxmemory-policy', 'allkeys-lru');
    const { child } = await (await open('redis', { redisUrl: redis.url })).serve(['worker']);
    await until(() => child.said.includes('Eviction'));
    expect(child.said).toMatch(/allkeys-lru.*noeviction/);
  });
});
