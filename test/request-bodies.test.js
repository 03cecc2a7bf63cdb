// The budget for request bodies, on the ledger's server in this process, so that a test knows what has been read.
import http from 'node:http';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DEFAULT_LIMITS } from '../packages/expressions/src/index.ts';
import { createServer } from '../services/ledger/src/server.ts';
import { until } from './support/until.js';

const KIB = 1024;
/** Each kind of caller has 128 KiB for small bodies, and 384 KiB for large ones. */
const LIMITS = { ...DEFAULT_LIMITS, requestBytes: 1024 * KIB, valueBytes: 512 * KIB, fileBytes: KIB };

let app;
let url;
/** By a request's name: its body's stream, and what lets its handler answer. */
let bodies;
let handlers;

beforeEach(async () => {
  [bodies, handlers] = [new Map(), new Map()];
  app = createServer({ limits: LIMITS, log: () => {} }, []);
  app.post('/:name', {
    async onRequest(request) {
      request.hasToken = 'authorization' in request.headers;
    },
    async preParsing({ params }, _reply, body) {
      const seen = { body, bytes: 0 };
      body.once('resume', () => body.on('data', (chunk) => (seen.bytes += chunk.length)));
      bodies.set(params.name, seen);
    },
    async handler({ params: { name }, body }) {
      if (name.startsWith('held')) await new Promise((resolve) => handlers.set(name, resolve));
      return { bytes: body.length };
    },
  });
  url = await app.listen({ port: 0, host: '127.0.0.1' });
});
afterEach(async () => {
  vi.useRealTimers();
  app.server.closeAllConnections();
  await app.close();
});

/** Sends all of a body but its last byte, which `finish` sends. */
function begin(name, kib, { hasToken = false, isChunked = false } = {}) {
  const headers = { ...(hasToken && { authorization: 'any' }), ...(!isChunked && { 'content-length': kib * KIB }) };
  const request = http.request(`${url}/${name}`, { method: 'POST', headers, agent: false });
  const answer = new Promise((resolve) =>
    request.on('error', () => resolve('cut off')).on('response', (response) => resolve(response.resume())),
  );
  request.write(Buffer.alloc(kib * KIB - 1));
  const upload = {
    answer,
    leave: () => request.destroy(),
    read: () => until(() => bodies.get(name)?.bytes === kib * KIB - 1).then(() => upload),
    waiting: () => until(() => bodies.get(name)?.body.writableLength > 0).then(() => upload),
    finish: async () => request.end('x') && (await answer).statusCode,
  };
  return upload;
}
const send = (...args) => begin(...args).finish();
const TOKEN = { hasToken: true };

test.each([
  ['large', 150, false],
  ['chunked', 150, true],
  ['small', 50, false],
])('the oldest unfinished %s body without a token gives way to a new one', async (_, kib, isChunked) => {
  const first = await begin('first', kib, { isChunked }).read();
  const second = await begin('second', kib, { isChunked }).read();
  expect(await send('third', kib, { isChunked })).toBe(200);
  expect(await first.answer).toMatchObject({ statusCode: 503, headers: { 'retry-after': '1' } });
  expect(await second.finish()).toBe(200);
});

test('large bodies without a token neither keep out nor push out small ones, or those with a token', async () => {
  const others = [await begin('small', 10).read(), await begin('known', 300, TOKEN).read()];
  for (let count = 0; count < 5; count += 1) await begin(`slow${count}`, 384).read();
  expect([await send('new', 10), await send('newKnown', 80, TOKEN)]).toEqual([200, 200]);
  expect(await Promise.all(others.map((one) => one.finish()))).toEqual([200, 200]);
});

test('a body counts until its handler is done, even if its caller has left', async () => {
  const held = begin('held', 384);
  void held.finish();
  await until(() => handlers.has('held'));
  held.leave();
  await until(() => new Promise((resolve) => app.server.getConnections((_, count) => resolve(count === 0))));
  const refused = begin('refused', 65);
  await until(() => bodies.get('refused')?.body.errored?.status === 503);
  refused.leave();
  handlers.get('held')();
  expect(await send('next', 300)).toBe(200);
});

test('a body with a token waits for room, while small ones pass, and gets that of a caller who leaves', async () => {
  const first = await begin('first', 300, TOKEN).read();
  const second = await begin('second', 300, TOKEN).waiting();
  expect([await send('small', 10, TOKEN), await send('chunked', 10, { ...TOKEN, isChunked: true })]).toEqual([
    200, 200,
  ]);
  expect(bodies.get('second').bytes).toBe(0);
  first.leave();
  expect(await second.finish()).toBe(200);
});

test('a body that has waited for half a minute is refused', async () => {
  const first = await begin('first', 300, TOKEN).read();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  await begin('second', 100, TOKEN).waiting();
  vi.advanceTimersByTime(30_000);
  expect(bodies.get('second').body.errored).toMatchObject({ status: 503, code: 'busy' });
  expect(await first.finish()).toBe(200);
});

test.each([{}, TOKEN, { ...TOKEN, isChunked: true }])(
  'many bodies in turn, each larger than its share, all fit: %j',
  async (options) => {
    for (let count = 0; count < 5; count += 1) expect(await send(`one${count}`, 500, options)).toBe(200);
  },
);
