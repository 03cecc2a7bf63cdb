import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serveScripts } from './support/scripts.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const SECRET = 'made-up-secret-4711';
const requests = [];
const echo = http.createServer(async (request, response) => {
  const { method, url, headers } = request;
  const body = Buffer.concat(await request.toArray()).toString();
  requests.push({ method, url, headers, body });
  response.writeHead(Number(url.slice(1)) || 200).end(`${headers.authorization ?? body}`);
});
let site, service, result, failure, url;

beforeAll(async () => {
  await new Promise((resolve) => echo.listen(0, '127.0.0.1', resolve));
  url = `http://127.0.0.1:${echo.address().port}`;
  site = await Site.create('embedded');
  service = await serveScripts(site, { env: { API_KEY: SECRET } });
  ({ result, failure } = service);
});
afterAll(async () => {
  echo.close();
  await site.close();
});

describe('JavaScript', () => {
  test.each([
    ['const a = 2;\na * 3', 6],
    ['async function main(input) { await g.wait(1); return [input, g.input.n, g.trigger]; }\n5', [{ n: 1 }, 1, {}]],
    ['export const a = await g.wait(1);\nfunction main() { return a; }', true],
    ['export const a = 1;', null],
    ['new Promise((resolve) => setTimeout(resolve, 1, 7))', 7],
    ['[btoa("é"), atob("w6k="), crypto.randomUUID().length]', ['w6k=', 'é', 36]],
    ['[g.store.collections() instanceof Array, new Set([1]), new Date(0)]', [true, [1], '1970-01-01T00:00:00.000Z']],
    ['Promise.all(Array.from({length: 600}, () => g.wait(1))).then((all) => all.length)', 600],
    ['import { basename } from "node:path";\nconst main = () => basename("a/b");', 'b'],
  ])('runs %j', async (source, output) => {
    expect(await result('a.js', source, { input: { n: 1 } })).toEqual(output);
  });

  test('gives each execution fresh globals, and ends its timers', async () => {
    const source = `globalThis.n = (globalThis.n ?? 0) + 1; Array.prototype.m = ([].m ?? 0) + 1;
      setInterval(() => { if (globalThis.isOver) throw new Error('late'); }, 1);
      g.wait(20).then(() => { globalThis.isOver = true; return [n, [].m]; })`;
    expect([await result('a.js', source), await result('a.js')]).toEqual([
      [1, 1],
      [1, 1],
    ]);
  });

  test('imports from its folder, its workflow and the root, as they are now', async () => {
    const gives = (text) => `export default '${text}';`;
    site.write({
      ...{ 'workflows/w/scripts/a.js': gives('beside'), 'workflows/w/lib/b.js': gives('own') },
      ...{ 'lib/a.js': gives('no'), 'lib/b.js': gives('no'), 'lib/c.js': gives('root'), 'lib/d.json': '[1]' },
    });
    const source = `import a from './a.js'; import b from 'b'; import c from 'lib/c.js';
      async function main() { return [a, b, c, (await import('d.json')).default]; }`;
    expect(await result('workflows/w/scripts/m.js', source)).toEqual(['beside', 'own', 'root', [1]]);
    site.write({ 'lib/c.js': gives('edited') });
    expect((await result('workflows/w/scripts/m.js'))[2]).toBe('edited');
  });

  test.each([
    ['\nnull.x', 'script', /^a\.js:2: TypeError/],
    ['\n\nlet = = 1', 'script', /^a\.js:3: SyntaxError/],
    ['export const a = 1;\nlet = = 1', 'script', /^a\.js:2: SyntaxError/],
    ['import f from "bad";\nf();', 'mine', /^lib\/bad\.js:2: no$/],
    ['import f from "absent";', 'script', /a\.js imports "absent", which is not in/],
    ['throw "text"', 'script', /^a\.js: text$/],
    ['\ng.store.get("", "k")', 'invalid_arguments', /^a\.js:2: g\.store\.get: "collection"/],
    ['async function main() {\n  await g.http.get("ftp://x");\n}', 'invalid_arguments', /^a\.js:2: g\.http\.get/],
    ['Promise.reject(new Error("stray"));\n1', 'script', /^a\.js:1: stray/],
    ['setTimeout(() => null.x); g.wait(60000)', 'script', /^a\.js:1: TypeError/],
    ['import process from "node:process";\nprocess.exit(3);', 'script', /exited with code 3/],
    ['"x".repeat(17e6)', 'limit', /the result is over the limit of 16 MiB/],
    ['for (const all = []; ; ) all.push(0.5);', 'limit', /not enough memory/],
    ['// @timeout soon\n1', 'script', /^a\.js:1: @timeout must be/],
    ['// @timeout 200ms\nfor (;;) g.wait(1);', 'timeout', /a\.js timed out after 200ms/],
  ])('fails only its own step with %j', async (source, code, message) => {
    site.write({ 'lib/bad.js': 'export default () => {\n throw Object.assign(new Error("no"), {code: "mine"}); };' });
    expect(await failure('a.js', source)).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test("names only the script's own line where it is run by itself", async () => {
    site.write({ 'late.js': `${'\n'.repeat(19)}null.x` });
    const { stdout, stderr } = await site.cli('script', 'late.js', '--json');
    expect(JSON.parse(stdout).error).toMatchObject({ line: null, message: expect.stringMatching(/^late\.js:20: /) });
    expect(stderr).not.toContain('(line');
  });

  test('stalls nothing with a loop, and changes nothing once it is cancelled', async () => {
    const count = () => result('count.js', 'g.store.get("loop", "n")?.data ?? 0');
    const loops = [
      await service.start('spin.js', 'for (;;);', { wait: 0 }),
      await service.start('put.js', 'for (let n = 1; ; n++) try { g.store.put("loop", "n", n); } catch {}', {
        wait: 0,
      }),
    ];
    await until(async () => (await count()) > 0, 'the loop writes');
    for (const { id } of loops) await service.ok(`runs/${id}/cancel`, {});
    for (const { id } of loops) expect((await service.ok(`runs/${id}?wait=60`)).status).toBe('cancelled');
    expect(await count()).toBe(await count());
  });
});

describe('Lua', () => {
  test('has g, main, require and JSON', async () => {
    site.write({
      ...{ 'workflows/w/lib/own.lua': 'return "own"', 'lib/own.lua': 'return "no"' },
      ...{ 'lib/text/tools.lua': 'return { twice = function(n) return 2 * n end }' },
    });
    const input = { n: 21, text: 'é😀\0"\\\n]]', empty: [], holes: [1, null, 2.5], map: {} };
    const source = `function main(input)
      g.store.put('lua', 'k', input)
      local _, thrown = pcall(g.store.get, '', 'k')
      return { require('own'), require('text.tools').twice(input.n), g.store.get('lua', 'k').data, g.wait(1),
        g.store.get('lua', 'absent') == nil, thrown.code, g.array(), g.null, math.type(input.n), #input.holes }
    end`;
    expect(await result('workflows/w/scripts/a.lua', source, { input })).toEqual([
      ...['own', 42, input, true],
      ...[true, 'invalid_arguments', [], null, 'integer', 3],
    ]);
    expect(await result('a.lua', 'return { main == nil, #g.input }', { input: 'x'.repeat(2e6) })).toEqual([true, 2e6]);
  });

  test.each([
    ['\nerror("no")', 'script', /^a\.lua:2: no$/],
    ['\n\nlocal = 1', 'script', /^a\.lua:3: /],
    ['\ng.store.get("", "k")', 'invalid_arguments', /^a\.lua:2: g\.store\.get/],
    ['require("absent")', 'script', /^a\.lua:1: module 'absent' not found[\s\S]*lib, scripts/],
    ['local t = {} t.t = t return t', 'script', /holds itself/],
    ['os.exit(1)', 'script', /^a\.lua:1: .*os\.exit/],
    ['return #("x"):rep(6e8)', 'limit', /not enough memory/],
    ['-- @timeout 200ms\nwhile true do end', 'timeout', /timed out/],
  ])('fails with %j', async (source, code, message) => {
    expect(await failure('a.lua', source)).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

describe('g', () => {
  test('http gives any status, and keys each request that may change something', async () => {
    const source = `async function main(url) {
      for (const body of [{a: 1}, {a: 1}, 'text']) await g.http.post(url, {body});
      return g.http.get(url + '/503');
    }`;
    requests.length = 0;
    expect(await result('a.js', source, { input: url })).toMatchObject({ status: 503, ok: false, body: '' });
    expect(requests.map(({ body }) => body)).toEqual(['{"a":1}', '{"a":1}', 'text', '']);
    expect(requests[2].headers['content-type']).toBe('application/json');
    const keys = requests.map(({ headers }) => headers['idempotency-key']);
    expect([new Set(keys).size, keys[3]]).toEqual([4, undefined]);
  });

  test('http sends a secret that the script never sees', async () => {
    const source = `async function main(secretName) {
      const secretHeaders = [{headerName: 'Authorization', secretName, valuePrefix: 'Bearer '}];
      return [...(await g.http.get('${url}', {secretHeaders})).body.split('~')[0]].join(' ');
    }`;
    expect(await result('a.js', source, { input: 'API_KEY' })).toBe([...'Bearer ***'].join(' '));
    expect(requests.at(-1).headers.authorization).toBe(`Bearer ${SECRET}`);
    expect((await failure('a.js', source, { input: 'UNSET_KEY' })).code).toBe('missing_secret');
  });

  test('workspace reads and writes only within the workspace', async () => {
    const outside = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-outside-'));
    fs.symlinkSync(outside, path.join(site.dir, 'link'));
    fs.symlinkSync(path.join(outside, 'new'), path.join(site.dir, 'dangling'));
    fs.symlinkSync('.stepwell', path.join(site.dir, 'data'));
    const source = `const w = g.workspace;
      const code = (...args) => { try { w.writeFile(...args); } catch (error) { return error.code; } };
      [
        g.input.map((path) => code(path, 'x', {createDirectories: true})),
        [code('out/a.txt', 'x'), code('out/a.txt', 'é', {createDirectories: true}), code('out/a.txt', 'x', {overwrite: false})],
        w.readFile('./out/a.txt'), w.list('out'), w.getEntry('absent'), w.list().some(({name}) => name === '.stepwell'),
      ]`;
    const input = [`../${path.basename(outside)}/x`, `${outside}/x`, 'link/a/x', 'dangling', '.stepwell/x', 'data/x'];
    expect(await result('a.js', source, { input })).toMatchObject([
      input.map(() => 'forbidden'),
      ['not_found', null, 'conflict'],
      { path: 'out/a.txt', content: 'é' },
      [{ path: 'out/a.txt', name: 'a.txt', kind: 'file', length: 2 }],
      null,
      false,
    ]);
    fs.rmdirSync(outside);
  });
});

describe('stepwell script', () => {
  test('prints the result and the log apart, with the data of the service', async () => {
    await result('a.js', 'g.store.put("cli", "k", 5)');
    site.write({ 'scripts/a.js': 'g.log({a: 1}); console.warn("n=%d", 2); [g.input, g.store.get("cli", "k").data]' });
    const { stdout, stderr } = await site.cli('script', 'scripts/a.js', '--inputs', '{"a":1}', '--input', 'b=c');
    expect(stdout, stderr).toBe('[{"a":1,"b":"c"},5]');
    expect(stderr).toMatch(/"a": 1[\s\S]*warn: n=2/);
  });

  test('refuses Janet, and a file outside the workspace', async () => {
    site.write({ 'a.janet': '(print 1)' });
    const refusals = [
      await site.cli('script', 'a.janet'),
      await site.cli('script', 'a.js', '--workspace', 'scripts/../lib'),
    ];
    expect(refusals).toMatchObject([
      { exitCode: 2, stderr: expect.stringContaining('Janet is not supported') },
      { exitCode: 2, stderr: expect.stringContaining('a.js is outside the workspace') },
    ]);
    expect((await failure('../a.js')).message).toBe('../a.js is outside the workspace');
  });
});
