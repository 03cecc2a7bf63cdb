// Drives every operation of the contract through each transport, and holds each answer to its declaration.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, vi } from 'vitest';
import { inProcess } from '../../packages/app/src/index.ts';
import { overSocket } from '../../packages/cli/src/connection/socket.ts';
import { COMMON_ERRORS } from '../../packages/contract/src/errors.ts';
import { OPERATIONS, ROLES } from '../../packages/contract/src/index.ts';
import { ROUTES } from '../../packages/contract/src/routes.ts';
import * as views from '../../packages/contract/src/views/index.ts';
import { Engine } from '../../packages/engine/src/index.ts';
import { Client } from '../../packages/sdk/src/client.ts';
import { overHttp } from '../../packages/sdk/src/http.ts';
import { openPostgres } from '../../packages/store/src/index.ts';
import { loadSettings, Workspace } from '../../packages/workspace/src/index.ts';
import { canRun, test } from '../support/fixtures.js';
import { SCENARIOS, serveScenarios } from '../support/operations.js';

// The build puts the templates beside the code, and in the source they are one folder up.
vi.mock('../../packages/workspace/src/scaffold.ts', async (load) => {
  const real = await load();
  return { ...real, readShipped: (folder) => real.readShipped(`../${folder}`) };
});

const NAMES = Object.keys(OPERATIONS);
const UNROUTED = NAMES.filter((name) => !OPERATIONS[name].route);

async function installationOf(site, own) {
  const workspace = new Workspace(loadSettings({ workspace: site.dir }, site.env));
  const database = await openPostgres(site.databaseUrl, 0);
  const engine = await own(new Engine({ database, limits: workspace.settings.limits, publicUrl: '', log: () => {} }));
  return { engine, workspace };
}

const TRANSPORTS = {
  'in process': [
    'postgres',
    async ({ site, own }) => inProcess(await installationOf(site, own), { name: 'admin', role: 'admin' }),
  ],
  'over HTTP': ['embedded', ({ service }) => overHttp(service)],
  'over the socket': [
    'embedded',
    ({ site }) => overSocket(path.join(site.dir, '.stepwell/holder'), { name: 'tester' }),
  ],
};

describe.concurrent('the contract', () => {
  test.for(Object.keys(TRANSPORTS))(
    'has every operation answer as it declares, %s',
    async (how, { open, own, expect, skip }) => {
      const [mode, connect] = TRANSPORTS[how];
      if (!canRun(mode)) skip();
      const site = await open(mode);
      const service = await serveScenarios(site, own);
      const client = new Client(await connect({ site, own, service }));
      const answered = new Set();

      const call = async (name, input = {}, options = undefined) => {
        const { output } = OPERATIONS[name];
        const answer = await client.call(name, input, options);
        answered.add(name);
        if (typeof output !== 'function') return text(answer);
        // Parsing drops a field that is not declared, so this finds those as well as wrong ones.
        expect(output(views).parse(answer), name).toEqual(answer);
        return answer;
      };
      const refusal = async (name, input, options = undefined) => {
        const { code } = await client.call(name, input, options).then(
          () => ({ code: 'no refusal' }),
          (error) => error,
        );
        expect([...COMMON_ERRORS, ...(OPERATIONS[name].errors ?? [])], name).toContain(code);
        return code;
      };
      for (const scenario of Object.values(SCENARIOS)) await scenario({ call, refusal, client, expect, site, service });

      expect(NAMES.filter((name) => !answered.has(name))).toEqual(UNROUTED);
      const file = path.join(site.dir, 'all.ndjson');
      if (how === 'over HTTP')
        for (const name of UNROUTED) expect(await refusal(name, { file })).toBe('invalid_request');
      else expect((await call('data.export', { file })).runs).toBeGreaterThan(10);
      const [{ id: bulk }] = (await call('bulks.list')).data;
      if (how !== 'over HTTP') expect(await call('bulks.advance', { bulk })).toMatchObject({ status: 'completed' });
      if (how !== 'in process') return;
      const empty = new Client(
        inProcess(await installationOf(await open(mode), own), { name: 'admin', role: 'admin' }),
      );
      expect((await empty.call('data.import', { file })).runs).toBeGreaterThan(10);
    },
  );

  test('refuses a role that is too weak before it reads the input, whatever the transport', async ({ expect }) => {
    for (const name of NAMES) {
      for (const role of ROLES.slice(0, ROLES.indexOf(OPERATIONS[name].role))) {
        const request = { operation: name, params: {}, query: {}, headers: {} };
        await expect(inProcess({}, { name: 'weak', role })(request), name).rejects.toMatchObject({
          status: 403,
          code: 'token_not_authorized',
        });
      }
    }
  });

  test('gives each route to one operation, and each field one place', ({ expect }) => {
    const routes = NAMES.flatMap((name) => OPERATIONS[name].route?.replace(/:\w+/g, ':') ?? []);
    expect(routes).toEqual([...new Set(routes)]);
    for (const [name, { url, params, query }] of Object.entries(ROUTES)) {
      expect(params, name).toEqual(Array.from(url.matchAll(/:(\w+)/g), ([, field]) => field));
      const fields = [...params, ...query, ...Object.keys(OPERATIONS[name].body?.shape ?? {}), 'payload'];
      expect(fields, name).toEqual([...new Set(fields)]);
    }
  });

  test('is sent again when its answer is lost, unless it could then act twice', async ({ own, expect }) => {
    const seen = [];
    const server = http.createServer((request, response) => {
      if (seen.includes(request.url)) response.end('{}');
      else response.destroy();
      seen.push(request.url);
    });
    await once((await own(server)).listen(0, '127.0.0.1'), 'listening');
    const client = new Client(overHttp({ url: `http://127.0.0.1:${server.address().port}` }));
    await client.call('runs.cancel', { run: 'r' });
    await expect(client.call('queues.enqueue', { queue: 'a' })).rejects.toThrow('queues.enqueue may have been done');
    await expect(client.call('queues.clear', { queue: 'b' })).rejects.toThrow('queues.clear may have been done');
    await expect(client.call('tokens.create', { name: 'c', role: 'read' })).rejects.toThrow('may have been done');
    expect(seen.map((url) => url.slice('/api/v1/'.length))).toEqual([
      'runs/r/cancel',
      'runs/r/cancel',
      'queues/a/items',
      'queues/b/items',
      'tokens',
    ]);
  });

  test('throws the error of a source that cannot be read, and does not open it again', async ({
    own,
    open,
    expect,
  }) => {
    const server = http.createServer((request, response) => request.resume().on('end', () => response.end('{}')));
    await once((await own(server)).listen(0, '127.0.0.1'), 'listening');
    const client = new Client(overHttp({ url: `http://127.0.0.1:${server.address().port}` }));
    let opened = 0;
    const payload = () => {
      opened += 1;
      return fs.createReadStream(new URL('absent', import.meta.url));
    };
    await expect(client.call('files.upload', { name: 'a', payload })).rejects.toMatchObject({ code: 'ENOENT' });
    expect(opened).toBe(1);

    const { dir } = (await open('embedded')).write({ 'grows.txt': 'a' });
    const blob = await fs.openAsBlob(path.join(dir, 'grows.txt'));
    fs.appendFileSync(path.join(dir, 'grows.txt'), 'b');
    await expect(client.call('files.upload', { name: 'a', payload: blob })).rejects.toMatchObject({
      name: 'NotReadableError',
    });
  });

  test('sends no request whose URL would lose a segment, and so name another operation', async ({ open, expect }) => {
    const { witness } = await open('embedded');
    const client = new Client(overHttp({ url: witness.url }));
    for (const queue of ['', '.', '..'])
      await expect(client.call('queues.pause', { queue })).rejects.toMatchObject({
        status: 404,
        message: `There is no queue "${queue}".`,
      });
  });
});
