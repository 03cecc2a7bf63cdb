// The proxy here records what it is asked and forwards nothing, and no name is really looked up.
import dns from 'node:dns/promises';
import { once } from 'node:events';
import http from 'node:http';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HttpClient } from '../src/http/client.ts';
import { proxyFor } from '../src/http/proxy-variables.ts';
import { Registry } from '../src/index.ts';
import { contextFor, failure, jsonServer, workbench } from './support.js';

const { workspace, call } = workbench();
const asked = [];
const tunnels = [];
const proxy = http.createServer(({ url, headers }, response) => {
  asked.push(url);
  const { pathname, searchParams } = new URL(url);
  if (pathname === '/moved') response.writeHead(307, { location: searchParams.get('to') });
  if (pathname.startsWith('/denied')) response.writeHead(407);
  response.end(`${headers.host} ${headers['proxy-authorization']}`);
});
proxy.on('connect', ({ url }, socket) => {
  asked.push(url);
  tunnels.push(socket.on('error', () => {}));
  if (!url.startsWith('silent')) socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
});
await once(proxy.listen(0, '127.0.0.1'), 'listening');
const address = `127.0.0.1:${proxy.address().port}`;
const local = await jsonServer(() => [200, {}]);
afterAll(() => {
  for (const socket of tunnels) socket.destroy();
  proxy.close().closeAllConnections();
});

const ADDRESSES = { 'inside.test': ['192.0.2.1', '169.254.0.9'], '192.0.2.9': ['192.0.2.9'] };
function setProxy(variables) {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'].flatMap((one) => [one, one.toLowerCase()]))
    vi.stubEnv(name, variables[name]);
}
beforeEach(() => {
  asked.length = 0;
  setProxy({ HTTP_PROXY: address, HTTPS_PROXY: address });
  vi.spyOn(dns, 'lookup').mockImplementation(async (host) => {
    if (!ADDRESSES[host]) throw new Error('ENOTFOUND');
    return ADDRESSES[host].map((one) => ({ address: one, family: 4 }));
  });
});
afterEach(() => vi.unstubAllEnvs());
const askModel = (agentApiUrl) => call('agent.run', { prompt: 'Count.' }, { agentApiUrl, agentApiModel: 'any' });

test('each scheme has its own variable, and the lower-case name wins unless it is empty', () => {
  const origins = (variables) => {
    setProxy(variables);
    return ['http://a.test', 'https://a.test'].map((url) => proxyFor(new URL(url))?.origin);
  };
  expect(origins({ HTTP_PROXY: 'one:3128' })).toEqual(['http://one:3128', undefined]);
  expect(origins({ https_proxy: 'https://two/', HTTPS_PROXY: 'one' })).toEqual([undefined, 'https://two']);
  expect(origins({ http_proxy: '', HTTP_PROXY: 'me:pw@one:1' })).toEqual(['http://one:1', undefined]);
});

test.each([
  ['', 'localhost a.localhost localhost. 127.9.0.1 [::1] [::ffff:7f00:1] 0.0.0.0', 'notlocalhost 127.a.test'],
  ['a.test, .b.test *.C.test', 'a.test x.a.test a.test. b.test x.b.test x.c.test', 'xa.test a.test.x'],
  ['a.test:80,b.test:81,[fd00::1]:81', 'a.test b.test:81 [fd00::1]:81', 'a.test:81 b.test [fd00::1]'],
  ['10.0.0.0/8,192.0.2.1,fd00::/8,2001:db8::1', '10.1.2.3 192.0.2.1 [fd12::1] [2001:db8::1]', '11.0.0.1 192.0.2.11'],
  ['2.1,10.0.0.0/99,10.0.0.0/,.', 'localhost', '192.0.2.1 10.0.0.1 a.test'],
  ['a.test,*', 'b.test 10.0.0.1', ''],
])('with no_proxy=%s, these go directly: %s', (list, direct, proxied) => {
  setProxy({ HTTP_PROXY: address, no_proxy: list });
  const hosts = `${direct} ${proxied}`.trim().split(' ');
  expect(hosts.filter((host) => !proxyFor(new URL(`http://${host}`))).join(' ')).toBe(direct);
});

test("a redirect to loopback leaves the proxy, and its password's header stays behind", async () => {
  setProxy({ HTTP_PROXY: `http://me:p%40ss@${address}` });
  const url = `http://a.test/moved?to=${local.url}`;
  expect((await call('http.post', { url, body: {} })).result.status).toBe(200);
  expect(asked).toEqual([url]);
  expect(local.requests.map(({ headers }) => 'proxy-authorization' in headers)).toEqual([false]);
});

test('the proxy is not asked for a refused address: by name, after a redirect, or as written', async () => {
  const moved = 'http://a.test/moved?to=http://inside.test/';
  for (const url of ['http://inside.test', 'https://inside.test', moved]) {
    expect((await call('http.get', { url })).error).toMatchObject({ code: 'refused_address', isPermanent: true });
  }
  expect((await askModel('https://inside.test')).error.code).toBe('refused_address');
  const client = new HttpClient((one) => one === '192.0.2.9');
  const sent = client.send(
    { method: 'GET', url: new URL('http://192.0.2.9') },
    contextFor(new Registry({ workspace })),
  );
  expect((await failure(sent)).code).toBe('refused_address');
  expect(asked).toEqual([moved]);
  expect((await call('http.get', { url: 'http://inside.test' }, { allowLinkLocal: true })).result.status).toBe(200);
});

test("the proxy's password is in no error, log or result", async () => {
  setProxy({ HTTP_PROXY: `me:otter%2Fpebble@${address}` });
  const { error } = await call('http.get', { url: 'http://a.test:81/denied' });
  expect(error.message).toBe(
    'GET http://a.test:81/denied answered 407 Proxy Authentication Required: a.test:81 Basic ***',
  );
  const agentCommand = 'echo $HTTP_PROXY; echo $HTTP_PROXY >&2';
  const { result, logs } = await call('agent.run', { prompt: 'Count.' }, { agentCommand });
  expect([result.text, logs[0]]).toEqual([`***@${address}`, `info: ***@${address}`]);

  for (const written of ['http://me:otter/pebble@host', 'http://me:12#otter@host', 'ftp://me:otter@host']) {
    setProxy({ HTTP_PROXY: written });
    for (const { error } of [await call('http.get', { url: 'http://a.test' }), await askModel('http://a.test')])
      expect(error.message).toMatch(/^HTTP_PROXY must be a URL such as (?!.*otter)/);
  }
});

test('a proxy that refuses is named, and one that is silent does not outlast the timeout', async () => {
  const refused = { code: 'network', message: expect.stringMatching(/Proxy response \(403\)/) };
  expect((await call('http.get', { url: 'https://a.test' })).error).toMatchObject(refused);
  expect((await askModel('https://a.test')).error).toMatchObject(refused);
  expect((await askModel('http://a.test/denied')).error.message).toMatch(/proxy/i);
  expect((await call('http.get', { url: 'https://silent.test', timeout: '50ms' })).error.code).toBe('timeout');
});
