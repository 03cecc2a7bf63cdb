// `stepwell/sdk` and the command line, as callers of a service.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { propagation } from '@opentelemetry/api';
import { defineAction, RunFailed, Stepwell } from 'stepwell/sdk';
import { afterAll, beforeAll, describe } from 'vitest';
import { z } from 'zod';
import { test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { get, Site } from './support/site.js';

const TOKEN = 'made-up-token-0123456789';
const FILES = {
  'workflows/double.yaml': 'args: {n: {type: number, required: true}}\nsteps: {a: {return: "${args.n * 2}"}}',
  'workflows/sized.yaml':
    'steps: {a: {switch: [{condition: "${args.size < 0}", raise: negative}]}, b: {return: "${array.range(args.size)}"}}',
  'workflows/once.yaml': 'limits: [{type: cooldown, after: 1h}]\nsteps: {a: {return: 1}}',
  'workflows/wide.yaml': 'steps: {each: {parallel: {in: "${array.range(2100)}", as: n, steps: {a: {assign: {x: 1}}}}}}',
  'workflows/ask.yaml':
    'steps: {say: {call: sys.log, args: {message: hello}}, a: {call: human.approve, args: {message: Ship?}}, b: {call: signal.wait, args: {name: go}, result: r}, c: {return: "${r}"}}',
  'workflows/pair.yaml': `steps: {each: {parallel: {in: [a, b], as: k, key: "\${k}", onError: continue, steps: {fetch: ${get('${run.id}-${k}')}}}}, done: {return: 1}}`,
};

let site;
let service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env: { STEPWELL_TOKEN: TOKEN } });
}, 60_000);
afterAll(() => site.close());

describe.concurrent('the SDK', () => {
  test('starts one run although the first answers are lost', async ({ own, expect }) => {
    let tries = 0;
    const lossy = http.createServer(async (request, response) => {
      const { authorization, 'idempotency-key': key } = request.headers;
      const answer = await fetch(service.url + request.url, {
        method: 'POST',
        body: await buffer(request),
        headers: { authorization, 'idempotency-key': key },
      });
      tries += 1;
      if (tries === 1) response.destroy();
      else response.writeHead(tries === 2 ? 502 : answer.status).end(await answer.text());
    });
    await once((await own(lossy)).listen(0, '127.0.0.1'), 'listening');
    const { id } = await new Stepwell({ url: `http://127.0.0.1:${lossy.address().port}`, token: TOKEN }).start('wide');
    expect([tries, (await service.ok('runs?workflow=wide')).data.map((run) => run.id)]).toEqual([3, [id]]);

    await service.sdk.result(id);
    const keys = [];
    for await (const { key } of service.sdk.items(id, { state: 'completed' })) keys.push(Number(key));
    expect(keys).toEqual(Array.from({ length: 2100 }, (_, n) => n));
  });

  test('starts many, and passes trace context on', async ({ expect }) => {
    const traceparent = `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`;
    propagation.setGlobalPropagator({
      inject: (_, carrier, setter) => setter.set(carrier, 'traceparent', traceparent),
    });
    const start = () =>
      service.sdk.startMany(
        'double',
        [1, 2, 3].map((n) => ({ inputs: { n } })),
        { idempotencyKey: 'März' },
      );
    const [runs, again] = [await start(), await start()];
    expect(again.map(({ id }) => id)).toEqual(runs.map(({ id }) => id));
    expect(await Promise.all(runs.map(({ id }) => service.sdk.result(id)))).toEqual([2, 4, 6]);
    expect(runs[0].traceparent).toBe(traceparent);
  });

  test('waits for many runs, however each ends and however large its output', async ({ expect }) => {
    const { sdk } = service;
    const sizes = [3, 40_000, -1, 0];
    const ids = (
      await sdk.startMany(
        'sized',
        sizes.map((size) => ({ inputs: { size } })),
      )
    ).map(({ id }) => id);
    const { id: asking } = await sdk.start('ask');
    const waited = sdk.waitAll([asking, ...ids, ids[0]]);
    await sdk.waitAll(ids);
    await expect(sdk.waitAll([asking, 'nobody'], { signal: AbortSignal.timeout(10_000) })).rejects.toMatchObject({
      status: 404,
    });
    await sdk.cancel(asking);
    expect((await waited).map(({ status, output }) => output?.length ?? status)).toEqual([
      'cancelled',
      3,
      40_000,
      'failed',
      0,
      3,
    ]);
    await expect(sdk.waitAll([ids[0], 'nobody'])).rejects.toMatchObject({ status: 404 });
  });

  test('makes one run of an id that several batches name at once', async ({ expect }) => {
    const { sdk } = service;
    await sdk.result((await sdk.start('double', { n: 1 })).id);
    const runs = ['a', 'b', 'c'].map((id) => ({ id: `shared-${id}`, inputs: { n: 4 } }));
    const batches = await Promise.all(
      [runs, runs.toReversed(), runs.slice(1)].map((some) => sdk.startMany('double', some)),
    );
    const ended = await sdk.waitAll(batches.flat().map(({ id }) => id));
    expect(ended.map(({ output }) => output)).toEqual(Array(8).fill(8));
    expect(new Set(batches.flat().map(({ id, createdAt }) => id + createdAt)).size).toBe(3);
  });

  test('watches a run to its end, and throws refusals and failures', async ({ expect }) => {
    const { sdk } = service;
    const { id } = await sdk.start('ask');
    const seen = [];
    for await (const event of sdk.watch(id)) {
      if (event.run?.status === 'waiting') await sdk.cancel(id);
      if (event.type === 'log' || event.type === 'end') seen.push(event.message ?? event.run.status);
    }
    expect(seen).toEqual(['hello', 'cancelled']);
    await expect(sdk.result(id)).rejects.toThrow(RunFailed);
    await expect(sdk.start('double', { n: 'x' })).rejects.toMatchObject({ name: 'StepwellError', status: 400 });
    await expect(sdk.result(id, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: 'AbortError' });
  });

  test("checks an action's arguments", async ({ expect }) => {
    const twice = defineAction({
      args: z.object({ n: z.coerce.number() }),
      run: ({ n }, { attempt }) => n * 2 + attempt,
    });
    expect(await twice({ n: '4' }, { attempt: 1 })).toBe(9);
    await expect(twice({ n: 'x' }, {})).rejects.toMatchObject({
      code: 'invalid_arguments',
      retryable: false,
      message: expect.stringMatching(/^"n": /),
    });
  });
});

describe.concurrent('with STEPWELL_URL, the commands', () => {
  const elsewhere = async (open, token = TOKEN) =>
    Object.assign(await open('embedded'), { env: { STEPWELL_URL: service.url, STEPWELL_TOKEN: token } });

  test('run by name, wait, decide and read', async ({ open, expect }) => {
    const remote = await elsewhere(open);
    expect(await remote.cli('run', 'ask', '--id', 'asked')).toMatchObject({
      exitCode: 4,
      stdout: '',
      stderr: expect.stringContaining('stepwell approve asked'),
    });
    expect((await remote.cli('why', 'asked')).stdout).toContain('"Ship?"');
    await remote.cli('approve', 'asked', '--feedback', 'fine');
    await remote.cli('signal', 'asked', 'go', '{"b":1,"1":2}');
    expect((await remote.cli('resume', 'asked')).stdout).toBe('{"b":1,"1":2}');
    expect((await remote.cli('show', 'asked')).stdout).toMatch(/admin +approve +\{"feedback":"fine"\}/);
    expect((await remote.cli('logs', 'asked')).stdout).toContain('say: hello');
    expect(await remote.json('runs', '--workflow', 'ask', '--status', 'completed', '--json')).toMatchObject([
      { id: 'asked' },
    ]);
  });

  test('list items, and replay the failed runs of a workflow', async ({ open, expect }) => {
    const remote = await elsewhere(open);
    for (const id of ['x', 'y']) {
      site.witness.broken.add(`${id}-b`);
      await service.ok('workflows/pair/runs?wait=60', { id });
      site.witness.broken.delete(`${id}-b`);
    }
    expect((await remote.cli('items', 'x', '--state', 'dead')).stdout).toMatch(
      /^b +fetch +dead +1 .*^each +fetch +2 +1 .*^1 +fetch /ms,
    );
    expect(await remote.cli('replay', '--workflow', 'pair', '--yes')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('2 done. Its runs are now: 2 completed.'),
    });
    expect(['x-a', 'x-b', 'y-b'].map(site.witness.count)).toEqual([1, 2, 2]);
    expect(await remote.cli('replay', 'x')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('nothing') });
  });

  test("keep to the token's role, and tell a rejection", async ({ open, expect }) => {
    const admin = (await elsewhere(open)).write({ 'w.yaml': 'steps: {a: {return: 5}}' });
    const runner = (await elsewhere(open, (await admin.cli('token', 'create', 'ci', '--role', 'run')).stdout)).write({
      'w.yaml': 'steps: {a: {return: 5}}',
    });
    expect([await admin.json('run', 'w.yaml'), await runner.json('run', 'double', '--input', 'n=4')]).toEqual([5, 8]);
    expect(await runner.cli('run', 'w.yaml')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('"admin"'),
    });
    await service.sdk.start('once');
    expect((await runner.cli('run', 'once')).exitCode).toBe(3);
    await admin.cli('token', 'revoke', 'ci');
    expect(await runner.cli('runs')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('STEPWELL_TOKEN') });
  });
});

describe.concurrent('serve', () => {
  test('names a port that is in use', async ({ open, expect }) => {
    const { port } = new URL(service.url);
    expect(await (await open('embedded')).cli('serve', '--port', port)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(`port ${port}: it is in use.*\\n.*: stepwell serve --port ${Number(port) + 1}$`),
    });
  });

  test('gives a worker only the health checks', async ({ open, expect }) => {
    const { api } = await startService(await open('embedded'), ['worker', '--port', '0'], {
      env: { STEPWELL_TOKEN: TOKEN },
    });
    expect([(await api('/readyz')).status, (await api('runs')).status]).toEqual([200, 404]);
  });

  test('stops although callers are waiting', async ({ open, expect }) => {
    const { child, ok, url, token } = await startService((await open('embedded')).write(FILES));
    await ok('workflows/ask/runs', { id: 'open' });
    const waiting = ok('runs/open?wait=300');
    const stream = await fetch(`${url}/api/v1/runs/open/events`, { headers: { authorization: `Bearer ${token}` } });
    child.kill('SIGTERM');
    expect([(await child).exitCode, (await waiting).finishedAt, await stream.text()]).toEqual([
      0,
      null,
      expect.stringContaining('event: run'),
    ]);
  });
});
