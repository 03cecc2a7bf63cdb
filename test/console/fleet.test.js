// The console of a fleet: Postgres and Redis, a process for each role, and a proxy that ends TLS.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { test } from 'vitest';
import { openConsole } from '../support/browser.js';
import { makeCertificate } from '../support/certificates.js';
import { describeConsole } from '../support/console.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/order.yaml': `steps:
  first: {call: sys.log, args: {message: packing}}
  pack: ${get('pack?hold=${run.id}')}
  second: {call: sys.log, args: {message: shipping}}
  each:
    parallel:
      in: [a, b]
      as: parcel
      onError: continue
      steps:
        ship: ${get("ship-${parcel}?fails=${parcel == 'b' ? 1 : 0}", 'retry: 1')}`,
  'workflows/night/workflow.json': '{}',
  'workflows/night/queues.json': JSON.stringify({ workers: [{ queue: 'mail', script: 'send.js' }] }),
  'workflows/night/send.js': 'function main() { return 1; }',
};

let publicUrl, ledgerPort;

async function prepare(site, own) {
  const { key, cert } = await makeCertificate(site.dir, 'IP:127.0.0.1');
  const proxy = tls.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (outer) => {
    const inner = net.connect(ledgerPort, '127.0.0.1');
    for (const socket of [outer, inner])
      socket.on('error', () => {}).on('close', () => [outer.destroy(), inner.destroy()]);
    outer.pipe(inner).pipe(outer);
  });
  await once(own(proxy).listen(0, '127.0.0.1'), 'listening');
  publicUrl = `https://127.0.0.1:${proxy.address().port}`;
  site.write({ 'stepwell.yaml': `publicUrl: ${publicUrl}` });
}

async function serve(site) {
  const service = await startService(site, ['ledger']);
  ledgerPort = new URL(service.url).port;
  await Promise.all([['worker'], ['worker'], ['scheduler']].map((role) => site.serve(role)));
  return service;
}

const open = (browser, { token }, options) =>
  openConsole(browser, { url: publicUrl, token }, { ...options, ignoreHTTPSErrors: true });

describeConsole("a fleet's console", { mode: 'redis', files: FILES, prepare, serve, open }, (ui) => {
  const { click, see, card, row, confirm, seeStatus, counts } = ui;
  const start = async (id) => {
    await ui.service.sdk.start('order', {}, { id });
    await until(() => ui.site.witness.held().some(({ gate }) => gate === id), 'a worker has the step');
    await ui.page.goto(`/console/runs/${id}?tab=logs`);
  };

  test('the cookie is for HTTPS and this host alone, and no script reads it', async ({ expect }) => {
    await ui.page.getByRole('button', { name: 'Sign out' }).waitFor();
    expect(await ui.page.context().cookies()).toMatchObject([
      { name: '__Host-stepwell_sign_in', secure: true, httpOnly: true, sameSite: 'Strict' },
    ]);
    expect(await ui.page.evaluate(() => [location.protocol, document.cookie])).toEqual(['https:', '']);
  });

  test('a log is followed, and a failed item is replayed', async ({ expect }) => {
    await start('one');
    await see('packing', ui.page.getByRole('log'));
    ui.site.witness.open('one');
    await see('shipping', ui.page.getByRole('log'));
    await click('button', 'Replay');
    await see('each/ship runs for 1 failed item', card('Plan'));
    await confirm('Replay this run?', 'Replay');
    await seeStatus('completed');
    expect(counts('pack', 'ship-a', 'ship-b')).toEqual([1, 1, 2]);
  });

  test("a cancel stops the worker's step", async ({ expect }) => {
    await start('two');
    await click('button', 'Cancel');
    await confirm('Cancel this run?', 'Cancel the run');
    await seeStatus(/^cancelled$/);
    await until(() => ui.site.witness.held().length === 0, 'the request is dropped');
    expect(counts('ship-a')).toEqual([1]);
  });

  test("a switch starts the folder's pool on the workers", async ({ expect }) => {
    const { service } = ui;
    await service.ok('queues/mail/items', { data: 1 });
    await click('link', 'Workflows');
    await click('button', 'Make active', row('night', card('Folders')));
    await confirm('Switch to night?', 'Make active');
    await see(/^active$/, row('night', card('Folders')));
    await until(async () => (await service.ok('queues/mail')).processed === 1, 'the item is done');
    await ui.page.goto('/console/queues?tab=workers');
    await row('scheduler').waitFor();
    expect(await row(/^worker/).count()).toBe(2);
  });
});
