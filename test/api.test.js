// The HTTP API, beside one embedded `stepwell serve`.
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from './support/service.js';
import { get, Site } from './support/site.js';
import { until } from './support/until.js';

const SECRET = 'made-up-hook-secret';
const FILES = {
  'stepwell.yaml': 'limits: {valueBytes: 64KiB, fileBytes: 64KiB}',
  'workflows/echo.yaml': 'steps: {a: {return: "${args}"}}',
  'workflows/double.yaml': 'args: {n: {type: number, required: true}}\nsteps: {a: {return: "${args.n * 2}"}}',
  'workflows/untouched.yaml': 'args: {n: {type: number}}\nsteps: {a: {return: 1}}',
  'workflows/limited.yaml': 'limits: [{type: cooldown, after: 2s}]\nsteps: {a: {return: 1}}',
  'workflows/held.yaml': `steps: {say: {call: sys.log, args: {message: "one\\ntwo"}}, a: ${get('held?hold=${run.id}')}}`,
  'workflows/told.yaml': `
args: {status: {type: number}, note: {type: string, default: "é"}}
attributes: {status: "\${args.status}"}
steps: {a: ${get('told')}, b: ${get('told?status=${args.status}')}, c: {return: "\${[args, 12345678901234567890]}"}}`,
  'workflows/tardy.yaml': `{deadline: 1ms, steps: {a: ${get('tardy?hold=tardy')}}}`,
  'workflows/push.yaml':
    'triggers: [{webhook: {secret: HOOK}}]\nargs: {after: {type: string}}\nsteps: {a: {return: "${[args, run.ref]}"}}',
  'workflows/unset.yaml': 'triggers: [{webhook: {secret: UNSET_HOOK}}]\nsteps: {a: {return: 1}}',
  'workflows/job.yaml':
    'name: job\nsteps:\n  - {name: only, run: \'echo "{\\"got\\": \\"$PARAMS_X\\"}"; exit ${PARAMS_CODE:-0}\'}',
};

let site;
let api;
let ok;
let service;
const tokens = {};
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env: { HOOK: SECRET, UNSET_HOOK: '' } });
  ({ api, ok } = service);
  for (const role of ['read', 'run', 'admin']) tokens[role] = (await ok('tokens', { name: `a-${role}`, role })).token;
}, 60_000);
afterAll(() => site.close());

describe.concurrent('tokens', () => {
  test('every route refuses a missing token, a wrong one and too weak a role', async ({ expect }) => {
    const { paths } = await ok('openapi.json');
    const routes = Object.entries(paths).flatMap(([url, methods]) =>
      Object.keys(methods).map((method) => [method.toUpperCase(), url]),
    );
    expect(routes.length).toBeGreaterThan(30);
    for (const [method, url] of routes) {
      const forAdmins = [
        'POST /api/v1/runs',
        'POST /api/v1/switch',
        'POST /api/v1/folders',
        'POST /api/v1/prune',
        'POST /api/v1/scripts/runs',
        'DELETE /api/v1/queues/{queue}/items',
      ];
      const isReading = method === 'GET' || url === '/api/v1/runs/read';
      const needed = /\/(tokens|sign-ins)/.test(url) || forAdmins.includes(`${method} ${url}`) ? 2 : isReading ? 0 : 1;
      const verdicts = [];
      for (const as of [null, 'sw_wrong', ...Object.values(tokens)]) {
        const { status } = await api(url.replace(/\{\w+\}/g, '404'), { method, as });
        verdicts.push(status === 401 || status === 403 ? status : 'admitted');
      }
      expect([method, url, ...verdicts]).toEqual([
        method,
        url,
        401,
        401,
        ...[0, 1, 2].map((held) => (held < needed ? 403 : 'admitted')),
      ]);
    }
    for (const open of ['/healthz', '/readyz']) expect((await api(open, { as: null })).status).toBe(200);
  });

  test('one that may start runs cannot give workflow text to a replay', async ({ expect }) => {
    const source = 'steps: {a: {return: 1}}';
    expect((await api('runs/any/replay', { as: tokens.run, body: { source } })).status).toBe(403);
    expect((await api('replays', { as: tokens.run, body: { runs: ['any'], source } })).status).toBe(403);
  });

  test('are stored hashed, and stop working when revoked', async ({ expect }) => {
    const { token } = await ok('tokens', { name: 'passing-visitor', role: 'read' });
    const folder = path.join(site.dir, '.stepwell/postgres/pg_wal');
    const log = Buffer.concat(
      fs
        .readdirSync(folder)
        .flatMap((name) => (/^[\dA-F]{24}$/.test(name) ? fs.readFileSync(path.join(folder, name)) : [])),
    );
    expect([log.includes('passing-visitor'), log.includes(token)]).toEqual([true, false]);
    expect((await api('runs', { as: token })).status).toBe(200);
    await api('tokens/passing-visitor', { method: 'DELETE' });
    expect((await api('runs', { as: token })).status).toBe(401);
  });

  test("the sign-in link gives a cookie that serves only the console's own pages", async ({ expect }) => {
    const cookieFor = async (token) => (await api(`/sign-in?token=${token}`, { as: null })).headers.get('set-cookie');
    expect(await cookieFor('wrong')).toMatch(/^stepwell_refusal=[^,]*$/);
    const cookie = await cookieFor(service.token);
    expect(cookie).toContain('HttpOnly; SameSite=Strict');
    const statusOf = async (path, body, headers) =>
      (await api(path, { as: null, body, headers: { cookie: `other=1; ${cookie.split(';')[0]}`, ...headers } })).status;
    const fromConsole = { 'x-stepwell-console': '1' };
    expect([
      await statusOf('runs'),
      await statusOf('runs', undefined, { 'sec-fetch-site': 'same-site' }),
      await statusOf('queues/resume', {}),
      await statusOf('queues/resume', {}, fromConsole),
      await statusOf('/mcp', {}, fromConsole),
      await statusOf('/sign-in', { token: service.token }),
    ]).toEqual([200, 401, 401, 200, 401, 403]);
  });

  test("the console's files need no token, and carry a strict policy", async ({ expect }) => {
    const { status, headers } = await api('/console/runs/any', { as: null });
    expect([status, headers.get('content-security-policy')]).toEqual([
      200,
      expect.stringMatching(/^default-src 'none'; script-src 'self';/),
    ]);
  });
});

describe.concurrent('starting a run', () => {
  test('keeps key order, large ids and odd keys, and takes args for inputs', async ({ expect }) => {
    const { status, text, headers, json } = await api('workflows/echo/runs?wait=60', {
      body: '\ufeff{"args":{"b":1,"2":12345678901234567890,"__proto__":"\\u0000"}}',
    });
    expect([status, headers.get('location')]).toEqual([201, `/api/v1/runs/${json.id}`]);
    expect(text).toContain('"output":{"b":1,"2":12345678901234567890,"__proto__":"\\u0000"}');
  });

  test('and waiting for it gives what a later read does', async ({ expect }) => {
    // Only a process that has done a step stores a run together with its first checkpoint.
    await ok('workflows/told/runs?wait=60', { inputs: { status: 200 } });
    const start = (workflow, body) => api(`workflows/${workflow}/runs?wait=60`, { body });
    const tardy = start('tardy', { id: 'tardy' });
    await until(async () => (await api('runs/tardy')).json.isLate);
    site.witness.open('tardy');
    const answers = await Promise.all([
      start('told', { inputs: { status: 200 } }),
      start('told', { inputs: { status: 404 } }),
      start('told', { inputs: { status: 200, note: 'long'.repeat(1000) } }),
      tardy,
    ]);
    expect(answers.map(({ json }) => json.status)).toEqual(['completed', 'failed', 'completed', 'completed']);
    for (const { text, json } of answers) expect(text).toBe((await api(`runs/${json.id}`)).text);
  });

  test('under one key gives one run, and refuses other content', async ({ expect }) => {
    const start = (n) =>
      api('workflows/double/runs?wait=60', { body: { inputs: { n } }, headers: { 'idempotency-key': 'once' } });
    const all = await Promise.all([21, 21, 21].map(start));
    expect(all.map(({ status }) => status).sort()).toEqual([200, 200, 201]);
    expect(new Set(all.map(({ json }) => `${json.id} ${json.output}`))).toEqual(new Set([`${all[0].json.id} 42`]));
    expect((await start(22)).json).toMatchObject({ status: 409, code: 'idempotency_conflict' });
  });

  test('past a limit answers 429, and the same key gets in after Retry-After', async ({ expect }) => {
    await ok('workflows/limited/runs?wait=60', {});
    const start = () => api('workflows/limited/runs', { body: {}, headers: { 'idempotency-key': 'again' } });
    const { status, headers, json } = await start();
    expect([status, json.code, headers.get('retry-after')]).toEqual([
      429,
      'rate_limited',
      expect.stringMatching(/^[12]$/),
    ]);
    await until(async () => (await start()).status === 201);
    expect((await start()).status).toBe(200);
  });

  test('badly names the field and stores nothing', async ({ expect }) => {
    const cases = [
      ['', '{"inputs":{"n":1},}', 400, 'body: not valid JSON'],
      ['', Buffer.from([0x7b, 0xff, 0x7d]), 400, 'body:'],
      ['', [], 400, 'body:'],
      ['', { inputs: [1] }, 400, 'inputs: must be a JSON object'],
      ['', { inputs: { n: 'many' } }, 400, 'the input "n" must be a number'],
      ['', { input: {} }, 400, '"input"'],
      ['', { inputs: {}, args: {} }, 400, 'args:'],
      ['', { id: 'a\0b' }, 400, 'id:'],
      ['', { id: '..' }, 400, "a run's id"],
      ['', { debug: 'yes' }, 400, 'debug:'],
      ['?wait=soon', {}, 400, 'wait:'],
      ['', { inputs: { n: 'x'.repeat(140_000) } }, 413, '131072 bytes'],
      ['/batch', { runs: [{ id: 'twin' }, { id: 'twin', inputs: { n: 1 } }] }, 400, 'runs.1: an earlier run'],
      ['/batch', { runs: [{ inputs: { n: 1 } }, { inputs: { n: 'x' } }] }, 400, 'runs.1: the input "n"'],
    ];
    for (const [suffix, body, status, detail] of cases) {
      const { json, headers } = await api(`workflows/untouched/runs${suffix}`, { body });
      expect([json.status, json.detail, headers.get('content-type')]).toEqual([
        status,
        expect.stringContaining(detail),
        expect.stringContaining('application/problem+json'),
      ]);
    }
    expect((await ok('runs?workflow=untouched')).data).toEqual([]);
    expect((await api('workflows/duble/runs', { body: {} })).json.detail).toContain('"double"');
    expect((await api('runs', { body: { source: 'steps: {a: {retrun: 1}}', file: 'w.yaml' } })).json.detail).toMatch(
      /^w.yaml:1:13: /,
    );
  });

  test('no odd query or path is a fault of the service', async ({ expect }) => {
    const { id } = await ok('workflows/echo/runs?wait=60', {});
    const { paths } = await ok('openapi.json');
    for (const [url, { get: { parameters = [] } = {} }] of Object.entries(paths)) {
      for (const parameter of parameters) {
        for (const odd of ['%00', '%ED%A0%80', '99999999999999999999', '-1', "'", '']) {
          const target = url
            .replace(`{${parameter.name}}`, odd)
            .replace('{run}', id)
            .replace(/\{\w+\}/, '0');
          const { status } = await api(parameter.in === 'query' ? `${target}?${parameter.name}=${odd}` : target);
          expect(status, `${url} ${parameter.name}=${odd}`).toBeLessThan(500);
        }
      }
    }
  });
});

describe.concurrent('following a run', () => {
  test('sends events as they happen, and resumes after the last one seen', async ({ expect }) => {
    await ok('workflows/held/runs', { id: 'live/1' });
    const response = await fetch(`${service.url}/api/v1/runs/live%2F1/events`, {
      headers: { authorization: `Bearer ${tokens.read}` },
    });
    let text = '';
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (text.includes('event: log')) site.witness.open('live/1');
    }
    const [, logId, data] = /id: (\d+)\nevent: log\ndata: (.*)/.exec(text);
    expect(JSON.parse(data).message).toBe('one\ntwo');
    expect(text).toMatch(/event: end\ndata: .*"status":"completed".*\n\n$/);
    const resumed = (await api('runs/live%2F1/events', { headers: { 'last-event-id': logId } })).text;
    expect([resumed.includes('event: log'), resumed.includes('event: end')]).toEqual([false, true]);
    expect(await ok('runs/live%2F1/logs')).toMatchObject({ data: [{ message: 'one\ntwo' }], next: null });
  });
});

describe.concurrent('other callers', () => {
  const deliver = (name, body, { secret = SECRET, ...headers } = {}) =>
    api(`/hooks/${name}`, {
      as: null,
      body,
      headers: {
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
        ...headers,
      },
    });

  test('a signed webhook starts one run for each delivery, as JSON or as a form', async ({ expect }) => {
    const body = '{"ref": "refs/heads/main", "after": "é1", "pusher": {}}';
    const first = await deliver('push', body, { 'x-github-delivery': 'd1' });
    const again = await deliver('push', `${new URLSearchParams({ payload: body })}`, { 'x-github-delivery': 'd1' });
    expect([first.status, again.status, again.json.id]).toEqual([201, 200, first.json.id]);
    expect(await service.sdk.result(first.json.id)).toEqual([{ after: 'é1' }, 'refs/heads/main']);

    expect((await deliver('push', body, { 'x-github-event': 'ping' })).json).toEqual({ id: null });
    const refused = await Promise.all([
      deliver('push', body, { secret: 'other' }),
      deliver('echo', body),
      deliver('absent', body),
      deliver('unset', body, { secret: '' }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 401]);
    expect((await ok('runs?workflow=push')).data).toHaveLength(1);
  });

  test('Revka and Deplite get the answers that they know', async ({ expect }) => {
    const revka = await ok('/api/workflows/run/double', { inputs: { n: 2 }, cwd: '.' });
    expect([revka.workflow, revka.status, await service.sdk.result(revka.run_id)]).toEqual(['double', 'pending', 4]);
    expect(await ok('/v1/triggers/job/run?wait', { params: { x: 'y' } })).toMatchObject({
      status: 'success',
      exitCode: 0,
      output: { got: 'y' },
    });
    const { jobId, statusUrl } = await ok('/v1/triggers/job/run', { params: { code: '7' } });
    await ok(`runs/${jobId}?wait=60`);
    expect(await ok(statusUrl)).toMatchObject({ jobId, status: 'failed', exitCode: 7, output: null });
    expect((await api('/v1/jobs/absent')).json.code).toBe('job_not_found');
  });
});
