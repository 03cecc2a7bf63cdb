// Redis as others run it: with failover, Sentinel, TLS, a narrow user, or as a cluster.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { describe } from 'vitest';
import { makeCertificate } from '../support/certificates.js';
import { servers, test } from '../support/fixtures.js';
import { startProxy } from '../support/proxy.js';
import { startRedisWith } from '../support/redis.js';
import { findProgram, freePort } from '../support/servers.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/one.yaml': `steps: {a: ${get('${run.id}')}}`,
  'workflows/fan.yaml': `steps: {each: {parallel: {in: "\${array.range(60)}", as: n, concurrencyLimit: 60, steps: {a: ${get('item${n}?hold=items')}}}}}`,
};
const PASSWORD = 'made-up/secret@1';
const ENCODED = encodeURIComponent(PASSWORD);
const ANY_PASSWORD = /made-up/;

const completes = async ({ ok }, id) => {
  await ok('workflows/one/runs', { id });
  return (await ok(`runs/${id}?wait=60`)).status === 'completed';
};

describe.runIf(servers && findProgram('redis-server')).concurrent('Redis', () => {
  test('is followed to its new primary, at the same address, with steps under way', async ({ own, open, expect }) => {
    const [first, second] = await Promise.all([own(startRedisWith([])), own(startRedisWith([]))]);
    const address = await own(startProxy(first.url));
    const site = (await open('redis', { redisUrl: address.url })).write(FILES);
    const service = await startService(site, ['--concurrency', '30']);
    await service.ok('workflows/fan/runs', { id: 'fan' });
    await until(() => site.witness.held().length === 30);
    address.moveTo(second.url);
    await first.command('replicaof', '127.0.0.1', second.port);
    site.witness.open('items');
    expect((await service.ok('runs/fan?wait=60')).status).toBe('completed');
    expect(site.witness.keys().sort()).toEqual(Array.from({ length: 60 }, (_, n) => `item${n}`).sort());
    expect(service.child.said).not.toContain('MaxListeners');
  });

  test('is left by a scheduler that only reads, where the replica has a job that the primary lacks', async ({
    own,
    open,
    expect,
  }) => {
    const [first, second, nowhere] = await Promise.all([
      own(startRedisWith([])),
      own(startRedisWith([])),
      own(startProxy(servers.redisUrl)),
    ]);
    const address = await own(startProxy(first.url));
    const site = (await open('redis', { redisUrl: address.url })).write(FILES);
    const scheduler = await startService(site, ['scheduler', '--port', '0']);
    const readiness = async () => (await scheduler.api('/readyz', { as: null })).status;
    await until(async () => (await readiness()) === 200);
    await site.submit('workflows/one.yaml', 'one');
    await until(async () => (await first.command('keys', '*:prioritized')).length === 1);
    nowhere.refuse();
    await first.command('replicaof', '127.0.0.1', new URL(nowhere.url).port);
    expect(await readiness()).toBe(503);
    address.moveTo(second.url);
    await until(async () => (await second.command('keys', '*:prioritized')).length === 1, 'the primary has the job');
  });

  test('is found through its Sentinels, also after it has died', async ({ own, open, expect }) => {
    const login = { password: PASSWORD };
    const first = await own(startRedisWith([], login));
    const second = await own(startRedisWith([`replicaof 127.0.0.1 ${first.port}`, `masterauth ${PASSWORD}`], login));
    await until(async () => (await first.command('info', 'replication')).includes('state=online'));
    const watch = [`monitor jobs 127.0.0.1 ${first.port} 1`, `auth-pass jobs ${PASSWORD}`].map(
      (line) => `sentinel ${line}`,
    );
    const sentinel = await own(startRedisWith(watch, { password: 'made-up-too', isSentinel: true }));
    const away = await own(startProxy(sentinel.url));
    away.refuse();
    const hosts = `${new URL(away.url).host},127.0.0.1:${sentinel.port}`;
    const redisUrl = `redis+sentinel://:${ENCODED}@${hosts}/jobs/3?sentinel_password=made-up-too`;
    const site = (await open('redis', { redisUrl })).write(FILES);
    const service = await startService(site);
    expect(await completes(service, 'before')).toBe(true);
    expect(await first.command('info', 'keyspace')).toMatch(/^# Keyspace\s+db3:/);

    await first.stop();
    await until(async () => {
      await sentinel.command('sentinel', 'failover', 'jobs').catch(() => {});
      // The Sentinel closes the connections of the replica that it promotes.
      return (await second.command('role').catch(() => []))[0] === 'master';
    });
    expect(await completes(service, 'after')).toBe(true);
    expect(service.child.said).toContain(`The queue in Redis at ${hosts} failed`);
    expect(service.child.said).not.toMatch(ANY_PASSWORD);

    const mistaken = await site.start(['serve'], { env: { STEPWELL_REDIS_URL: sentinel.url } });
    expect([mistaken.exitCode, mistaken.stderr]).toEqual([
      2,
      expect.stringMatching(/names a Sentinel.*redis\+sentinel:/),
    ]);
  });

  describe.runIf(findProgram('openssl'))('over TLS', () => {
    test('is told the server name, and must have a certificate that is trusted', async ({ own, open, expect }) => {
      const redis = await own(startRedisWith([]));
      const site = (await open('redis')).write(FILES);
      const { key, cert } = await makeCertificate(site.dir, 'DNS:localhost');
      // Like a hosted Redis, this front has a certificate only for those who ask for it by name.
      const context = tls.createSecureContext({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) });
      const front = tls.createServer(
        { SNICallback: (name, give) => give(null, name === 'localhost' && context) },
        (client) => {
          const upstream = net.connect(redis.port, '127.0.0.1').on('error', () => client.destroy());
          client
            .on('error', () => upstream.destroy())
            .pipe(upstream)
            .pipe(client);
        },
      );
      await once((await own(front)).listen(0, '127.0.0.1'), 'listening');
      site.env.STEPWELL_REDIS_URL = `rediss://localhost:${front.address().port}`;
      const untrusting = await site.serve(['worker']);
      await until(() => /self.signed certificate/.test(untrusting.child.said), 'the certificate is refused');
      const service = await startService(site, [], { env: { NODE_EXTRA_CA_CERTS: cert } });
      expect(await completes(service, 'one')).toBe(true);
    });

    test('is found through a Sentinel', async ({ own, open, expect }) => {
      const site = (await open('redis')).write(FILES);
      const { key, cert } = await makeCertificate(site.dir, 'IP:127.0.0.1');
      const files = [`tls-key-file ${key}`, `tls-cert-file ${cert}`, `tls-ca-cert-file ${cert}`];
      const start = async (lines, options) => {
        const port = await freePort();
        await own(
          startRedisWith(
            [`tls-port ${port}`, ...files, 'tls-auth-clients no', 'tls-replication yes', ...lines],
            options,
          ),
        );
        return port;
      };
      const port = await start([`sentinel monitor jobs 127.0.0.1 ${await start([])} 1`], { isSentinel: true });
      const env = { STEPWELL_REDIS_URL: `rediss+sentinel://127.0.0.1:${port}/jobs`, NODE_EXTRA_CA_CERTS: cert };
      expect(await completes(await startService(site, [], { env }), 'one')).toBe(true);
    });
  });

  test('works, without a complaint, for a user who has no INFO', async ({ own, open, expect }) => {
    const redis = await own(startRedisWith([`user narrow on >${PASSWORD} ~stepwell:* +@all -@dangerous`]));
    const site = (await open('redis', { redisUrl: `redis://narrow:${ENCODED}@127.0.0.1:${redis.port}` })).write(FILES);
    const service = await startService(site);
    expect(await completes(service, 'one')).toBe(true);
    expect((await service.api('/readyz')).status).toBe(200);
    expect(service.child.said).not.toMatch(/NOPERM|permission|made-up/);
  });

  test('is refused as a cluster, with the reason and the remedy', async ({ own, open, expect }) => {
    const lines = [
      'cluster-enabled yes',
      `cluster-port ${await freePort()}`,
      `user narrow on >${PASSWORD} ~* +@all -@dangerous`,
    ];
    const redis = await own(startRedisWith(lines));
    await redis.command('cluster', 'addslotsrange', 0, 16383);
    const address = await own(startProxy(`redis://narrow:${ENCODED}@127.0.0.1:${redis.port}`));
    const site = await open('redis', { redisUrl: address.url });
    const refusal = /Redis is in cluster mode.*Set STEPWELL_REDIS_URL/;
    const { message } = await site.serve().catch((error) => error);
    expect(message).toMatch(refusal);
    expect(message).not.toMatch(/Ready as|made-up/);

    // One that is away at start is named once it answers.
    address.refuse();
    const worker = await startService(site, ['worker', '--port', '0']);
    address.pass();
    await until(() => refusal.test(worker.child.said), 'the worker names the cluster');
    expect((await worker.api('/readyz', { as: null })).status).toBe(503);
  });
});
