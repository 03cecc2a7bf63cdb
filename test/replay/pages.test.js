// Pages through a crash and replays.
import { once } from 'node:events';
import http from 'node:http';
import { test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { until } from '../support/until.js';

test('a crash and an onward replay go on at the page where they stopped', async ({ open, own, expect }) => {
  const [asked, keys] = [[], []];
  let [held, broken] = ['/a/2', '/b/3'];
  const server = await own(
    http.createServer(({ url, headers }, response) => {
      const number = Number(url.at(-1));
      asked.push(url);
      keys.push(headers['idempotency-key']);
      if (url !== held) response.writeHead(url === broken ? 500 : 200).end(JSON.stringify(number > 3 ? [] : [url]));
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const site = await open('embedded');
  site.write({
    'actions/own.mjs': `export async function list({ tables }, { rows }) {
      const all = [];
      for (const table of tables) for await (const row of rows(table ?? [])) all.push(row);
      return all.join(' ');
    }`,
    'workflows/pages.yaml': `
steps:
  each:
    parallel:
      in: [a, b]
      as: table
      concurrencyLimit: 1
      onError: ignore
      result: tables
      steps:
        get:
          call: http.post
          args: {url: "http://127.0.0.1:${server.address().port}/\${table}/\${page.number}"}
          pages: {rows: "\${body}"}
  list: {call: own.list, args: {tables: "\${tables}"}, result: all}
  done: {return: "\${all}"}`,
  });

  const first = await startService(site);
  await first.sdk.start('pages', {}, { id: 'paged' });
  await until(() => asked.includes(held));
  await first.crash();
  held = undefined;
  const { ok } = await startService(site);
  expect((await ok('runs/paged?wait=80')).output).toBe('/a/1 /a/2 /a/3');
  broken = undefined;
  expect((await ok('runs/paged/replay?wait=80', { onward: true })).output).toBe('/a/1 /a/2 /a/3 /b/1 /b/2 /b/3');
  expect(asked.join(' ')).toBe('/a/1 /a/2 /a/2 /a/3 /a/4 /b/1 /b/2 /b/3 /b/3 /b/4');
  // Only the page that was cut off is sent under one key twice.
  expect([keys[1], new Set(keys).size]).toEqual([keys[2], keys.length - 1]);
});
