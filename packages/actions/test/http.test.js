import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { DEFAULT_LIMITS, fromPlain, toPlain } from '@stepwell/expressions';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isLinkLocal } from '../src/http/addresses.ts';
import { HttpClient } from '../src/http/client.ts';
import { Registry } from '../src/index.ts';
import { contextFor } from './support.js';

const hits = [];
const ROUTES = {
  '/moved': (response, query) =>
    response.writeHead(Number(query.get('as') ?? 302), { location: query.get('to') ?? '/moved' }).end(),
  '/status': (response, query) => response.writeHead(Number(query.get('is')), { 'retry-after': '7' }).end('why not'),
  '/packed': (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(zlib.gzipSync('x'.repeat(5000))),
  '/legacy': (response) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=Shift_JIS' }).end(Buffer.from('938c8b9e', 'hex')),
  '/odd': (response, query) => response.writeHead(201, Object.fromEntries(query)).end(query.get('x-body')),
  '/silent': () => {},
};
const server = http.createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://test');
  hits.push(pathname);
  if (ROUTES[pathname]) return ROUTES[pathname](response, searchParams);
  const { method, url, headers } = request;
  response.end(JSON.stringify({ method, url, headers, body: await text(request) }));
});
let base;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  base = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());

const registry = new Registry({ workspace: import.meta.dirname, allowLinkLocal: false });
const context = (more) => contextFor(registry, more);
const call = async (name, args, more) =>
  toPlain((await (await registry.find(name)).run(fromPlain(args), context(more))).value);
const echo = async (name, args) => JSON.parse((await call(name, { url: `${base}/echo`, ...args })).body);
const failure = (promise) =>
  promise.then(
    () => 'no failure',
    (error) => error.failure ?? error,
  );

test('a request carries its query, headers and idempotency key as data', async () => {
  const sent = await echo('http.get', {
    url: `${base.replace('//', '//me:p%40ss@')}/echo?a=%2f`,
    query: { q: 'a b&c=d', n: [1, true], none: null },
    headers: { 'X-Count': 2, 'User-Agent': null },
  });
  expect(sent.url).toBe('/echo?a=%2f&q=a%20b%26c%3Dd&n=1&n=true');
  expect(sent.headers).toMatchObject({
    'x-count': '2',
    'idempotency-key': 'key-1',
    authorization: `Basic ${btoa('me:p@ss')}`,
  });
  expect(sent.headers).not.toHaveProperty('user-agent');
  expect(await failure(echo('http.get', { headers: { a: 'b\r\nx-evil: 1' } }))).toMatchObject({
    code: 'invalid_arguments',
  });
});

test.each([
  ['http.post', { body: { a: [1] } }, 'POST', 'application/json', '{"a":[1]}'],
  ['http.put', { body: '<a/>', headers: { 'Content-Type': 'text/xml' } }, 'PUT', 'text/xml', '<a/>'],
  ['http.patch', { form: { a: 'b c' } }, 'PATCH', 'application/x-www-form-urlencoded', 'a=b+c'],
  ['http.delete', {}, 'DELETE', undefined, ''],
  ['http.request', { method: 'report', body: 'é' }, 'REPORT', 'text/plain; charset=utf-8', 'é'],
])('%s sends %j', async (name, args, ...expected) => {
  const { method, headers, body } = await echo(name, args);
  expect([method, headers['content-type'], body]).toEqual(expected);
});

test('a redirect keeps credentials for their own origin alone, and a body only where it says so', async () => {
  const via = (as, to) =>
    echo('http.post', { url: `${base}/moved?as=${as}&to=${to}/echo`, headers: { 'X-Api-Key': 'made-up' }, body: 'b' });
  const [same, other] = [await via(303, base), await via(307, base.replace('127.0.0.1', 'localhost'))];
  expect([same.method, same.body, same.headers['x-api-key']]).toEqual(['GET', '', 'made-up']);
  expect([other.method, other.body, other.headers['x-api-key']]).toEqual(['POST', 'b', undefined]);
});

test('a response is text in its own charset, unpacked, and bounded', async () => {
  expect(await call('http.get', { url: `${base}/moved?to=/legacy` })).toMatchObject({
    status: 200,
    statusCode: 200,
    body: '東京',
  });
  expect((await call('http.get', { url: `${base}/packed` })).body).toHaveLength(5000);
  expect((await call('http.head', { url: `${base}/packed` })).body).toBe('');
  const limits = { ...DEFAULT_LIMITS, valueBytes: 1000 };
  await expect(call('http.get', { url: `${base}/packed`, as: 'text' }, { limits })).rejects.toMatchObject({
    code: 'limit',
  });
});

test('a response that cannot be read does not get its request sent again', async () => {
  const odd = (query) => call('http.post', { url: `${base}/odd`, query });
  expect((await odd({ 'content-encoding': 'gzip' })).body).toBe('');
  expect((await odd({ 'content-type': 'text/plain; charset=utf8mb4', 'x-body': 'ok' })).body).toBe('ok');
  expect(await failure(odd({ 'content-encoding': 'gzip', 'x-body': 'text' }))).toMatchObject({
    code: 'invalid_response',
    isPermanent: true,
  });
});

test('an error status raises without its query; one that may pass is offered for retry either way', async () => {
  const status = (is, raiseForStatus) => call('http.get', { url: `${base}/status?is=${is}`, raiseForStatus });
  expect(await failure(status(404))).toMatchObject({
    code: 'http',
    status: 404,
    message: `GET ${base}/status answered 404 Not Found: why not`,
  });
  expect((await status(404, false)).status).toBe(404);
  const busy = await status(429, false).catch((error) => error);
  expect([busy.failure.retryAfterMs, busy.fallback.get('status')]).toEqual([7000, 429]);
});

test('timeouts, endless redirects and bad arguments are named', async () => {
  const before = hits.length;
  expect(await failure(echo('http.get', { timeout: 0 }))).toMatchObject({ code: 'timeout' });
  expect(await failure(echo('http.get', { url: 'file:///etc/hostname' }))).toMatchObject({ code: 'invalid_arguments' });
  expect(await failure(echo('http.post', { body: 1, form: {} }))).toMatchObject({ code: 'invalid_arguments' });
  expect(hits).toHaveLength(before);
  expect(await failure(call('http.get', { url: `${base}/silent`, timeout: '50ms' }))).toMatchObject({
    code: 'timeout',
  });
  expect((await failure(call('http.get', { url: `${base}/moved` }))).message).toContain('more than 10 times');
});

test('link-local addresses are known in each of their spellings', () => {
  const refused = [
    '169.254.0.1',
    '169.254.255.254',
    '::ffff:169.254.1.1',
    '::ffff:a9fe:101',
    '64:ff9b::a9fe:101',
    'fe80::1',
    'FEBF::1%eth0',
    'fd00:ec2::254',
  ];
  const allowed = ['169.253.0.1', '169.255.0.1', '127.0.0.1', '10.0.0.1', '::1', 'fec0::1'];
  expect([...refused, ...allowed].filter(isLinkLocal)).toEqual(refused);
});

// The check is pointed at this test's own server, so that no request could reach a link-local address.
test('the address check holds for a literal, after a name look-up, and after a redirect', async () => {
  const send = (client, url) => failure(client.send({ url: new URL(url), method: 'GET' }, context()));
  const byName = base.replace('127.0.0.1', 'localhost');
  hits.length = 0;
  const strict = new HttpClient(() => true);
  expect([await send(strict, base), await send(strict, byName)]).toMatchObject([
    { code: 'refused_address' },
    { code: 'refused_address' },
  ]);
  const afterFirstRequest = new HttpClient(() => hits.length > 0);
  expect(await send(afterFirstRequest, `${base}/moved?to=${byName}/echo`)).toMatchObject({ code: 'refused_address' });
  expect(hits).toEqual(['/moved']);
});
