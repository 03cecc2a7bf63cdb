import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fromPlain, toPlain } from '@stepwell/expressions';
import { afterAll, expect, test, vi } from 'vitest';
import { Registry } from '../src/index.ts';
import { contextFor } from './support.js';

const workspace = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-actions-'));
const write = (name, text) => fs.writeFileSync(path.join(workspace, name), text);
fs.mkdirSync(path.join(workspace, 'actions'));
write('outside.mjs', 'export const run = () => "escaped";');
write(
  'actions/own.ts',
  `export function nan(): number { return NaN; }
  export function deny(): never { throw Object.assign(new Error('no'), { code: 'denied', retryable: false }); }`,
);
afterAll(() => fs.rmSync(workspace, { recursive: true }));

const registry = new Registry({ workspace, allowLinkLocal: false });
const context = contextFor(registry);
const call = (name, args = {}) =>
  registry
    .find(name)
    .then((action) => action.run(fromPlain(args), context))
    .then(
      ({ value }) => toPlain(value),
      (error) => error.failure,
    );

test('a name selects an exported function and nothing else', async () => {
  const names = ['own.nan', 'own.constructor', 'own.missing', '../outside.run', 'elsewhere.run', 'http.gte'];
  const known = async (options) => names.filter((await registry.catalog(options)).find);
  expect([await known(), await known({ trustWorkers: true })]).toEqual([['own.nan'], ['own.nan', 'elsewhere.run']]);
  for (const name of names.slice(1)) expect(await call(name)).toMatchObject({ code: 'unknown_action' });
});

test('an error keeps its code, and a result that JSON would spoil is refused', async () => {
  expect(await call('own.deny')).toMatchObject({ code: 'denied', message: 'no', isPermanent: true });
  expect(await call('own.nan')).toMatchObject({ code: 'invalid_result' });
});

test('an action that has just been written is found, before the worker has looked', async ({ onTestFinished }) => {
  const stopped = new AbortController();
  onTestFinished(() => stopped.abort());
  await registry.code.watch({ reloads: true, loadsAll: false, signal: stopped.signal, onFaults() {}, log() {} });
  write('actions/live.js', 'export const version = () => 1;');
  expect(await call('live.version')).toBe(1);
  write('actions/live.js', 'export const version = () => 22;');
  await vi.waitFor(async () => expect(await call('live.version')).toBe(22), 30_000);
});

test('Atom and RSS feeds get one shape', async () => {
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Notes &amp; more</title><entry><id>1</id><title>2026</title>
    <link rel="edit" href="/e"/><link href="/1"/><updated>2026-01-02T09:00:00+09:00</updated></entry></feed>`;
  const rss = `<rss version="2.0"><channel><title>Notes &amp; more</title><item><guid>1</guid><title>2026</title>
    <link>/1</link><pubDate>Fri, 02 Jan 2026 00:00:00 GMT</pubDate></item></channel></rss>`;
  const entry = { id: '1', title: '2026', link: '/1', updated: '2026-01-02T00:00:00.000Z', summary: null };
  for (const xml of [atom, rss])
    expect(await call('feed.parse', { xml })).toMatchObject({ title: 'Notes & more', updated: null, entries: [entry] });
  expect(await call('feed.parse', { xml: '<html></html>' })).toMatchObject({ code: 'invalid_feed' });
});
