// Moments too short to meet through the command, made in this process.
import { randomUUID } from 'node:crypto';
import { describe } from 'vitest';
import { JobBroker } from '../../packages/engine/src/delivery/broker.ts';
import { holdClaim, openPostgres } from '../../packages/store/src/index.ts';
import { servers, test } from '../support/fixtures.js';
import { redisCommand } from '../support/servers.js';
import { until } from '../support/until.js';

describe.runIf(servers)('races', () => {
  test("a script's attempt cannot end for a retry while it checks an item out", async ({ own, open, expect }) => {
    const site = await open('postgres');
    const { db } = await own(openPostgres(site.databaseUrl, 0));
    const run = randomUUID();
    await site.sql(`
      insert into stepwell.tasks (run, id, root, kind, state, queue, priority, attempt, crashes, delivery, is_cancelled, at_most_once, claim)
      values ('${run}', 1, '${run}', 'call', 'running', '', 0, 1, 0, 1, false, false, 'mine')`);
    await db.transaction().execute(async (checkout) => {
      expect(await holdClaim(checkout, { run, id: 1, claim: 'mine' })).toBe(true);
      const retry = site.sql("set lock_timeout = '20ms'; update stepwell.tasks set claim = null, attempt = 2");
      await expect(retry).rejects.toThrow('lock timeout');
    });
  });

  test('Redis has all of its jobs once the queue is closed', async ({ own, open, expect }) => {
    const site = await open('redis');
    const queue = new JobBroker(await own(openPostgres(site.databaseUrl, 0)), servers.redisUrl, () => {});
    const [{ id: installation }] = await site.sql('select id from stepwell.installation');
    await until(() =>
      queue.ping().then(
        () => true,
        () => false,
      ),
    );
    const run = randomUUID();
    await queue.add(
      Array.from({ length: 2000 }, (_, id) => ({ run, id, delivery: 1, queue: '', priority: 0, crashes: 0 })),
    );
    await queue.close();
    const jobs = `stepwell:${installation.slice(0, 8)}:stepwell:prioritized`;
    expect(await redisCommand(servers.redisUrl, 'zcard', jobs)).toBe(2000);
  });
});
