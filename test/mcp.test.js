// MCP, through the official client.
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { canRun, servers } from './support/fixtures.js';
import { startService } from './support/service.js';
import { CLEAN_ENV, get, ROOT, Site } from './support/site.js';
import { until } from './support/until.js';

const tools = (...list) => JSON.stringify({ tools: list });
const inputSchema = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
const FILES = {
  'tools.json': tools({ name: 'greet', description: 'Greets', inputSchema, script: 'scripts/greet.js' }),
  'scripts/greet.js':
    'function main({ name }) { if (name === "nobody") throw new Error("who?"); return `Hello, ${name}`; }',
  'workflows/flaky.yaml': `args: {n: {type: integer, required: true}}
steps: {a: ${get('flaky?fails=1', 'retry: 1')}, b: {return: "\${args.n + 1}"}}`,
  'workflows/rows.yaml': `steps:
  each: {parallel: {in: [1], as: n, onError: ignore, steps: {a: ${get('row?fails=2', 'retry: 1')}}}}`,
  'workflows/ask.yaml': 'steps: {a: {call: human.approve, args: {message: Ship it?}}}',
  'workflows/sums/tools.json': tools({ name: 'greet', workflow: 'loud' }, { name: 'sum', script: 'scripts/sum.lua' }),
  'workflows/sums/loud.yaml': 'steps: {a: {return: {said: "${args.name}!"}}}',
  'workflows/sums/scripts/sum.lua': 'function main(input) return input.a + input.b end',
};

async function connect(transport, options) {
  const client = new Client({ name: 'test', version: '1' }, options);
  await client.connect(transport);
  const call = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { isError, text: content[0].text };
  };
  return {
    client,
    call,
    json: async (name, args) => JSON.parse((await call(`stepwell_${name}`, args)).text),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}
const own = (names) => names.filter((name) => !name.startsWith('stepwell_'));
const overStdio = (site, env, options) =>
  connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [path.join(ROOT, 'dist/stepwell.js'), 'mcp', '--workspace', site.dir],
      env: { ...CLEAN_ENV, ...env },
    }),
    options,
  );
const hearing = (changes) => ({ listChanged: { tools: { onChanged: (_, list) => changes.push(list) } } });

describe.runIf(canRun('postgres')).sequential('MCP beside a service', () => {
  let site;
  let service;
  const overHttp = (token, options) =>
    connect(
      new StreamableHTTPClientTransport(new URL('/mcp', service.url), {
        requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
      }),
      options,
    );
  beforeAll(async () => {
    site = (await Site.create('postgres', servers)).write(FILES);
    service = await startService(site);
  });
  afterAll(() => site.close());

  test('a run is started, inspected, explained and replayed', async ({ expect }) => {
    const { json, call } = await overHttp(service.token);
    const { workflows, folders } = await json('list_workflows');
    expect(workflows.find(({ name }) => name === 'flaky').inputs).toMatchObject([{ name: 'n', type: 'integer' }]);
    expect(folders).toMatchObject([{ name: 'sums' }]);
    expect(await call('stepwell_start', { workflow: 'flakey' })).toEqual({
      isError: true,
      text: expect.stringContaining('"flaky"'),
    });
    expect((await call('stepwell_start', { workflow: 'flaky' })).text).toBe('the input "n" is required');
    expect((await call('stepwell_start', {})).text).toMatch(/^workflow: /);

    const { id, status } = await json('start', { workflow: 'flaky', inputs: { n: 1 } });
    expect(status).toBe('failed');
    expect((await json('inspect', { run: id })).failures).toMatchObject([{ path: 'a' }]);
    expect((await json('explain', { run: id })).error.step).toBe('a');
    expect(await json('list_runs', { status: 'failed' })).toMatchObject([{ id }]);
    expect(await json('replay', { run: id })).toMatchObject({ id, status: 'completed', output: 2 });
    expect((await json('start', { workflow: 'ask' })).why.answer).toContain('Ship it?');
  });

  test("another run's id is refused, and gives nothing of that run", async ({ expect }) => {
    const { json, call } = await overHttp(service.token);
    const asked = await json('start', { workflow: 'ask', id: 'taken' });
    expect(await json('start', { workflow: 'ask', id: 'taken' })).toMatchObject({ createdAt: asked.createdAt });
    for (const other of [{ workflow: 'rows' }, { workflow: 'ask', inputs: { n: 1 } }]) {
      expect(await call('stepwell_start', { ...other, id: 'taken' })).toEqual({
        isError: true,
        text: expect.stringMatching(/^The id or Idempotency-Key is that of run taken, which /),
      });
    }
  });

  test('a replay is an error while an item that it ran is still dead', async ({ expect }) => {
    const { json, call } = await overHttp(service.token);
    const { id } = await json('start', { workflow: 'rows' });
    const replay = async () => {
      const { isError, text } = await call('stepwell_replay', { run: id });
      const { status, stillDead, warning } = JSON.parse(text);
      return [isError, status, stillDead, warning];
    };
    expect(await replay()).toEqual([true, 'completed', 1, 'The replay has left 1 dead item of those that it ran.']);
    expect(await replay()).toEqual([false, 'completed', undefined, undefined]);
  });

  test('files are validated', async ({ expect }) => {
    const { json } = await overHttp(service.token);
    expect(await json('validate')).toMatchObject({ valid: true });
    const { valid, report } = await json('validate', { source: 'steps: {a: {call: http.gett}}' });
    expect([valid, report]).toEqual([false, expect.stringContaining('workflow.yaml:1:')]);
  });

  test('it needs a token, and offers what its role allows', async ({ expect }) => {
    await expect(overHttp()).rejects.toThrow(/needs a token|401|Unauthorized/);
    const as = async (role) => overHttp((await service.ok('tokens', { name: role, role })).token);
    const [reader, runner] = [await as('read'), await as('run')];
    expect(await reader.names()).toEqual(
      ['list_workflows', 'list_runs', 'validate', 'inspect', 'explain']
        .concat(
          'variables',
          'list_pauses',
          'list_builds',
          'list_versions',
          'list_bulks',
          'bulk_report',
          'bulk_entries',
          'audit',
        )
        .map((name) => `stepwell_${name}`),
    );
    expect((await reader.call('greet', { name: 'Ada' })).text).toContain('the role "run"');
    expect((await runner.call('stepwell_switch', { name: 'sums' })).text).toContain('the role "admin"');
    expect(await runner.call('greet', { name: 'Ada' })).toEqual({ isError: false, text: 'Hello, Ada' });
  });

  test('the tools follow a switch, and clients are told', async ({ expect }) => {
    const [told, toldOverStdio] = [[], []];
    const http = await overHttp(service.token, { ...hearing(told), versionNegotiation: { mode: 'auto' } });
    const stdio = await overStdio(
      site,
      { STEPWELL_URL: service.url, STEPWELL_TOKEN: service.token },
      hearing(toldOverStdio),
    );
    expect(own(await http.names())).toEqual(['greet']);
    expect((await http.call('greet', {})).text).toContain("required property 'name'");
    expect(await http.call('greet', { name: 'nobody' })).toEqual({
      isError: true,
      text: expect.stringContaining('who?'),
    });
    await expect(http.call('sum', {})).rejects.toThrow('There is no tool "sum"');

    await service.ok('switch', { name: 'sums' });
    await until(() => told.length > 0 && toldOverStdio.length > 0, 'both clients are told');
    expect(own(told[0].map(({ name }) => name))).toEqual(['greet', 'sum']);
    expect((await http.call('greet', { name: 'Ada' })).text).toBe('{"said":"Ada!"}');
    expect((await stdio.call('sum', { a: 2, b: 3 })).text).toBe('5');
    await stdio.client.close();
    await http.client.close();
  });

  test("a tool's arguments are checked by its schema as it is now", async ({ expect }) => {
    const { call, client } = await overHttp(service.token);
    expect(await service.ok('switch', { name: null })).toEqual({ active: null });
    const publish = async (file) => {
      site.write({ 'tools.json': file });
      const { inputSchema: written } = JSON.parse(file).tools[0];
      await expect
        .poll(async () => (await client.listTools()).tools.at(-1).inputSchema, { timeout: 30_000 })
        .toEqual(written);
    };
    const greetWith = async (name) => {
      const schema = { $id: 'urn:test:greet', type: 'object', properties: { name, other: true } };
      await publish(tools({ name: 'greet', script: 'scripts/greet.js', inputSchema: schema }));
      return (await call('greet', { name: 1 })).text;
    };
    expect(await greetWith({ type: 'string' })).toContain('must be string');
    expect(await greetWith({ type: ['string', 'integer'] })).toBe('Hello, 1');
    expect(await greetWith({ $ref: '#/$defs/lost' })).toMatch(/^The inputSchema of greet .*#\/\$defs\/lost/);
  });

  test('the service stops while a client listens', async ({ expect }) => {
    const http = await overHttp(service.token, { ...hearing([]), versionNegotiation: { mode: 'auto' } });
    await http.names();
    service.child.kill('SIGTERM');
    expect((await service.child).exitCode).toBe(0);
    await http.client.close();
  });
});

test('on a laptop it needs no service, and a run outlasts its client', async ({ expect, onTestFinished }) => {
  const site = (await Site.create('embedded')).write({
    ...FILES,
    'workflows/slow.yaml': `steps: {a: ${get('slow?hold=slow')}}`,
  });
  onTestFinished(() => site.close());
  const { client, call, json, names } = await overStdio(site);
  expect(await call('greet', { name: 'Ada' })).toEqual({ isError: false, text: 'Hello, Ada' });
  expect(await json('switch', { name: 'sums' })).toEqual({ active: 'sums' });
  expect(own(await names())).toEqual(['greet', 'sum']);

  const { id, finishedAt } = await json('start', { workflow: 'slow', waitSeconds: 0 });
  await client.close();
  await until(() => site.witness.count('slow'));
  site.witness.open('slow');
  expect([finishedAt, (await site.finished(id)).status, site.witness.count('slow')]).toEqual([null, 'completed', 1]);
});
