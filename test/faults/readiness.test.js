import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startProxy } from '../support/proxy.js';
import { redisCommand } from '../support/servers.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

describe.runIf(servers)('readiness', () => {
  test('a worker that cannot take work says why', async ({ own, open, expect }) => {
    const redis = await own(startProxy(servers.redisUrl));
    const site = (await open('redis')).write({ 'one.yaml': `steps: {a: ${get('a?hold=a')}}` });
    const postgres = await own(startProxy(site.databaseUrl));
    const env = { STEPWELL_DATABASE_URL: postgres.url, STEPWELL_REDIS_URL: redis.url };
    const [worker, scheduler, ledger] = await Promise.all(
      ['worker', 'scheduler', 'ledger'].map((role) => startService(site, [role, '--port', '0'], { env })),
    );
    const says = (service, status, reason = '') =>
      until(async () => {
        const answer = await service.api('/readyz', { as: null });
        return answer.status === status && answer.text.includes(reason);
      }, `/readyz says ${status} ${reason}`);

    // A paused queue stands for a consumer that is connected and takes nothing.
    const [{ id }] = await site.sql('select id from stepwell.installation');
    const meta = `stepwell:${id.slice(0, 8)}:stepwell:meta`;
    await redisCommand(servers.redisUrl, 'hset', meta, 'paused', 1);
    await says(worker, 200);
    await site.submit('one.yaml', 'one');
    await site.sql(`update stepwell.tasks set due_at = now() - interval '1 minute'`);
    await says(worker, 503, 'stalled');
    await redisCommand(servers.redisUrl, 'hdel', meta, 'paused');
    await until(() => site.witness.count('a') === 1);
    await says(worker, 200);

    redis.refuse();
    for (const service of [worker, scheduler]) await says(service, 503, 'The job broker is away');
    expect((await ledger.api('/readyz')).status).toBe(200);
    redis.pass();
    postgres.refuse();
    for (const service of [worker, scheduler, ledger]) await says(service, 503, 'The database is away');
    postgres.pass();
    for (const service of [worker, scheduler, ledger]) await says(service, 200);

    await until(() => site.witness.held().length === 1);
    worker.child.kill('SIGTERM');
    await says(worker, 503, 'draining');
    expect((await worker.api('/healthz')).status).toBe(200);
    site.witness.open('a');
    expect((await worker.child).exitCode).toBe(0);
  });
});
