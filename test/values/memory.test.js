// What would take far more memory than its bytes is refused wherever it comes in, and large bodies do not block each other.
import { createHmac } from 'node:crypto';
import http from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

const SECRET = 'made-up-hook-secret';
const DENSE = `[${'{},'.repeat(1_200_000)}{}]`;
const REFUSAL = 'lists and maps, over the limit of 1,200,000';
const FILES = {
  'stepwell.yaml': 'limits: {requestBytes: 1MiB}',
  'dense.json': `{"x":${DENSE}}`,
  'workflows/take.yaml': 'triggers: [{webhook: {secret: HOOK}}]\nargs: {x: {type: array}}\nsteps: {a: {return: 1}}',
  'workflows/waits.yaml': 'steps: {a: {call: signal.wait, args: {name: go}}}',
  'scripts/put.js': "g.store.put('rows', 'k', Array(1_200_001).fill([]))",
  'workflows/decodes.yaml': 'steps: {a: {return: "${json.decode(args.x).length}"}}',
};

let site;
let service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env: { HOOK: SECRET } });
});
afterAll(() => site.close());

const signed = (body) => ({
  'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`,
});
const START = `{"name":"stepwell_start","arguments":{"workflow":"take","inputs":{"x":${DENSE}}}}`;

test.each([
  ['a start', 'workflows/take/runs', `{"inputs":{"x":${DENSE}}}`],
  ['a batch', 'workflows/take/runs/batch', `{"runs":[{"inputs":{"x":${DENSE}}}]}`],
  ['a signal', 'runs/any/signals/go', DENSE],
  ['an event', 'events', `{"name":"go","data":${DENSE}}`],
  ['a webhook', '/hooks/take', DENSE],
  ["a webhook's form", '/hooks/take', `x=${DENSE}`, 'application/x-www-form-urlencoded'],
  ['an MCP call', '/mcp', `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${START}}`],
])('%s with too many lists and maps is refused', async (_, path, body, type = 'application/json') => {
  const { status, json } = await service.api(path, { body, headers: { 'content-type': type, ...signed(body) } });
  expect([status, json.detail]).toEqual([413, expect.stringContaining(REFUSAL)]);
});

test('so are the inputs of a command', async () => {
  const { exitCode, stderr } = await site.cli('run', 'take', '--inputs', '@dense.json');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(REFUSAL)]);
});

test('as text they are accepted, and json.decode refuses them', async () => {
  const { error } = await service.ok('workflows/decodes/runs?wait=120', { inputs: { x: DENSE } });
  expect(error).toMatchObject({ code: 'limit', message: expect.stringContaining(REFUSAL) });
});

test('a script cannot put them in the store', async () => {
  expect((await site.cli('script', 'scripts/put.js')).stderr).toContain(REFUSAL);
});

test('a start that waits for its run leaves its room to the signal that ends it', async () => {
  const text = 'x'.repeat(300_000);
  const started = service.ok('workflows/waits/runs?wait=120', { id: 'patient', inputs: { text } });
  await until(async () => (await service.api('runs/patient')).status === 200);
  await service.ok('runs/patient/signals/go', { text });
  expect((await started).status).toBe('completed');
});

test('slow deliveries with a wrong signature are cut off, and keep nobody out', async () => {
  const headers = { ...signed('another body'), 'content-length': 300_001 };
  let cutOff = 0;
  const slow = Array.from({ length: 10 }, () => {
    const request = http.request(`${service.url}/hooks/take`, { method: 'POST', headers, agent: false });
    request.on('error', () => {}).on('response', (response) => response.resume());
    request.on('close', () => (cutOff += 1)).write(Buffer.alloc(300_000));
    return request;
  });
  await until(() => cutOff >= 9);
  const small = '{"x":[1]}';
  const answers = [
    await service.api('/hooks/take', { as: null, body: small, headers: signed(small) }),
    await service.api('workflows/take/runs', { body: { inputs: { x: ['x'.repeat(300_000)] } } }),
  ];
  expect([cutOff, ...answers.map(({ status }) => status)]).toEqual([9, 201, 201]);
  for (const request of slow) request.destroy();
});
