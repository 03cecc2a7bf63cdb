import { expect, test } from 'vitest';
import { jsonServer, workbench } from './support.js';

const { call } = workbench();
let opensAt;
const { url, requests } = await jsonServer((request) => {
  if (request.url === '/closed') return [429, {}, { 'retry-after': '3600' }];
  if (request.url === '/busy') {
    opensAt ??= Date.now() + 1500;
    return Date.now() < opensAt ? [429, {}, { 'retry-after': '2' }] : [200, {}];
  }
  if (request.url === '/curt') return [sentTo('/curt').length > 1 ? 200 : 429, {}];
  if (request.url === '/silent') return new Promise(() => {});
  return request.url === '/good' ? [200, {}] : [404, { missing: request.url }];
});
const channels = new Map(Object.entries({ OPS_ROOM: `${url}/good`, GONE: `${url}/hush`, SILENT: `${url}/silent` }));
for (const name of ['busy', 'curt', 'closed']) channels.set(name.toUpperCase(), `${url}/${name}`);
const sentTo = (path) => requests.filter((request) => request.url === path);

test('a notice reaches the log and its webhooks, and mentions nobody', async () => {
  const message = `<!channel> @everyone & ${'x'.repeat(3000)}`;
  const args = { channels: ['ops-room', 'dashboard'], title: 'Done', message, channelId: 7 };
  const { result, logs } = await call('notify.send', args, { channels });
  expect([result, logs]).toEqual([{ channels: args.channels, delivered: args.channels }, [`info: Done: ${message}`]]);
  const [{ body }] = requests;
  expect(body).toMatchObject({ title: 'Done', message, channel_id: '7', allowed_mentions: { parse: [] } });
  expect(body.text).toMatch(/^Done\n&lt;!channel&gt; @\u200beveryone &amp; x{3000}$/);
  expect(body.content).toHaveLength(2000);
});

test('a channel that is missing, failing or silent is a warning without its URL', async () => {
  const args = { channels: ['mail', 'gone', 'silent'], message: 'Hi' };
  const { result, logs } = await call('notify.send', args, { channels }, { timeoutMs: 1000 });
  expect(result.delivered).toEqual([]);
  expect(logs.filter((line) => line.startsWith('warn: '))).toHaveLength(3);
  expect(logs.join()).toContain('STEPWELL_CHANNELS_MAIL');
  expect(logs.join()).not.toMatch(/hush|127/);
});

test('a notice that gets a 429 is sent again when the webhook says, under the same key', async () => {
  const { result, logs } = await call('notify.send', { channels: ['busy', 'curt', 'closed'] }, { channels });
  expect(result.delivered).toEqual(['busy', 'curt']);
  const [first, ...later] = sentTo('/busy').map(({ headers }) => headers['idempotency-key']);
  expect(later).toEqual([first]);
  expect(sentTo('/closed')).toHaveLength(1);
  expect(logs.filter((line) => line.startsWith('warn: '))).toEqual([
    'warn: the channel "closed" was not notified: its webhook answered 429, and there is no time to wait 1h',
  ]);
});

test("the wait after a 429 takes at most half of the step's time, and ends with a cancel", async () => {
  const send = (more) => call('notify.send', { channels: 'closed' }, { channels }, more);
  expect((await send({ timeoutMs: 7_000_000 })).result.delivered).toEqual([]);
  const controller = new AbortController();
  const log = (message) => message.includes('sent again in 1h') && controller.abort(new Error('cancelled'));
  expect((await send({ timeoutMs: 8_000_000, signal: controller.signal, log })).error.message).toBe('cancelled');
});
