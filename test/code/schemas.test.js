// Declared inputs, outputs and signals, through one service.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { chromiumPath, launchBrowser, openConsole } from '../support/browser.js';
import { startService } from '../support/service.js';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';

const CART = `triggers: [{webhook: {secret: HOOK}, signal: {run: "\${body.run}", name: add, start: true}}]
args:
  lines: {items: {required: [id], properties: {id: {type: integer, maximum: 9223372036854775807}, n: {default: 1}}}}
signals: {add: {required: [sku], properties: {sku: {type: string}, n: {default: 1}}}, other: }
steps:
  wait: {call: signal.wait, args: {name: add}, result: added}
  done: {return: "\${added}"}`;
const total = (value, output = '{type: integer}', cleanUp = '') => `name: total
output: {properties: {sum: ${output}}}
steps:
  work:
    try: {steps: {charge: ${get('${run.id}-charge')}, done: {return: {sum: "\${${value}}"}}}}
    finally: ${get(`\${run.id}-clean${cleanUp}`, 'retry: 1')}`;
const late = (type, query) => `name: late
args: {to: {properties: {zone: {${query ? '' : 'default: north'}}}}}
signals: {go: {type: ${type}}}
steps:
  first: ${get(`late${query}`, 'retry: 1')}
  wait: {call: signal.wait, args: {name: go}, result: got}
  done: {return: "\${[got, args.to]}"}`;
const FILES = {
  'tools.json': JSON.stringify({ tools: [{ name: 'echo', workflow: 'echo' }] }),
  'workflows/echo.yaml': `args:
  ids: {required: true, items: {type: integer, maximum: 9223372036854775807}}
  tag: {pattern: "(?i)^a"}
  size: {type: [integer, boolean]}
steps: {a: {return: "\${args}"}}`,
  'workflows/cart.yaml': CART,
  'workflows/total.yaml': total("'12'"),
  'workflows/parent.yaml': 'steps: {kid: {call: workflow.run, args: {name: total}}}',
};

let site, service, sdk;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env: { HOOK: 'a made-up secret' } });
  ({ sdk } = service);
});
afterAll(() => site.close());

const refusal = (call) => call.then(JSON.stringify, ({ code, message }) => `${code}: ${message}`);
const errorOf = async (id) => (await sdk.waitAll([id]))[0].error;
const withWitness = (source) => source.replaceAll('@WITNESS@', site.witness.url);
const startSource = (source, id, inputs) =>
  sdk.call('workflows.startSource', { source: withWitness(source), id, inputs });
const replayWith = (id, source, options) => sdk.replay(id, { ...options, source: withWitness(source) });

test('inputs keep their digits and get their defaults, and a repeat is told as one', async () => {
  const inputs = { lines: [{ id: 2n ** 63n - 1n }] };
  for (const _ of [1, 2])
    expect((await sdk.start('cart', inputs, { id: 'long' })).inputs).toEqual({ lines: [{ id: 2n ** 63n - 1n, n: 1 }] });
  expect(await refusal(sdk.startMany('cart', [{ inputs }, { inputs: { lines: [{ id: 2n ** 63n }] } }]))).toContain(
    '"lines[0].id" must be at most 9223372036854775807',
  );
  expect(await sdk.call('workflows.get', { workflow: 'cart' })).toMatchObject({
    inputSchema: {
      properties: { lines: { items: { required: ['id'], properties: { id: { maximum: 2n ** 63n - 1n } } } } },
    },
    outputSchema: null,
    signals: [{ name: 'add', schema: { type: 'object', required: ['sku'] } }, { name: 'other' }],
  });
});

test('a wrong signal is refused at every door, and stores nothing', async () => {
  const fault = '"sku" in the payload of "add" must be text, but is 7';
  await sdk.start('cart', {}, { id: 'open' });
  expect(await refusal(sdk.signal('open', 'ad'))).toBe('invalid_params: cart has no signal "ad"; did you mean "add"?');
  expect(await site.cli('signal', 'open', 'add', '{"sku": 7}')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(fault),
  });
  for (const run of ['open', 'new']) {
    expect(await refusal(sdk.signalOrStart('cart', run, 'add', { sku: 7 }))).toContain(fault);
    expect(
      await refusal(
        sdk.call('webhooks.deliver', { workflow: 'cart', payload: new Blob([JSON.stringify({ run, sku: 7 })]) }),
      ),
    ).toContain(fault);
  }
  expect(await refusal(sdk.get('new'))).toMatch(/^not_found/);
  await sdk.signal('open', 'add', { sku: 'tea' });
  await sdk.signalOrStart('cart', 'new', 'add', { sku: 'pot' });
  expect(await Promise.all(['open', 'new'].map((id) => sdk.result(id)))).toEqual([
    { sku: 'tea', n: 1 },
    { sku: 'pot', n: 1 },
  ]);
});

test("a signal is held to its run's own definition", async () => {
  await startSource(`name: cart\n${CART.replace('{type: string}', '{type: integer}')}`, 'older');
  expect(await refusal(sdk.signal('older', 'add', { sku: 'tea' }))).toContain('must be a whole number');
  await sdk.signalOrStart('cart', 'older', 'add', { sku: 7 });
  expect(await sdk.result('older')).toEqual({ sku: 7, n: 1 });
});

test('a wrong output fails its run and the parent after "finally", and a corrected file repeats no effect', async () => {
  const message = '"sum" in the output must be a whole number, but is "12"';
  await Promise.all([sdk.start('total', {}, { id: 'sum' }), sdk.start('parent', {}, { id: 'parent' })]);
  expect(await errorOf('parent')).toMatchObject({ code: 'invalid_output', message: `total, step done: ${message}` });
  expect(await errorOf('sum')).toMatchObject({ code: 'invalid_output', step: 'done', message });
  expect(site.witness.count('sum-clean')).toBe(1);
  await replayWith('sum', total('12'), { inPlace: true });
  expect(await sdk.result('sum')).toEqual({ sum: 12 });
  expect(site.witness.count('sum-charge')).toBe(1);
});

test('an output that was returned under another definition is checked at the end', async () => {
  await startSource(total('12', undefined, '?status=500'), 'held');
  expect(await errorOf('held')).toMatchObject({ code: 'http' });
  await replayWith('held', total('12', '{type: string}'));
  expect(await errorOf('held')).toMatchObject({ code: 'invalid_output' });
  await replayWith('held', total('12'));
  expect(await sdk.result('held')).toEqual({ sum: 12 });
  expect(site.witness.count('held-charge')).toBe(1);
});

test('defaults are filled in once, and a corrected file must take the inputs that the run has', async () => {
  const price =
    '{anyOf: [{required: [currency], properties: {currency: {}, rate: {default: 1}}}, {properties: {currency: {default: EUR}}}]}';
  const file = (more = '') => `args: {price: ${price}${more}}\noutput: {properties: {fresh: ${price}}}
steps:
  ask: {call: http.get, args: {url: "${site.witness.url}/once?fails=1"}}
  done: {return: {given: "\${args.price}", fresh: {}}}`;
  await startSource(file(), 'once', { price: {} });
  await errorOf('once');
  expect(await refusal(replayWith('once', file(', need: {required: true}')))).toContain('"need" is required');
  await replayWith('once', file(', other: {default: 1}'));
  expect(await sdk.result('once')).toEqual({ given: { currency: 'EUR' }, fresh: { currency: 'EUR' } });
});

test('a stored signal that a corrected file refuses fails its wait, and a replay waits again', async () => {
  await startSource(late('string', '?hold=late&status=500'), 'late', { to: {} });
  await sdk.signal('late', 'go', 'early');
  site.witness.open('late');
  await errorOf('late');
  await replayWith('late', late('integer', ''));
  expect(await errorOf('late')).toMatchObject({ code: 'invalid_signal', message: expect.stringContaining('"early"') });
  await sdk.replay('late');
  await sdk.signal('late', 'go', 5);
  expect(await sdk.result('late')).toEqual([5, { zone: 'north' }]);
});

test("an MCP tool has its workflow's schema", async () => {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${service.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', service.url), { requestInit }));
  const call = async (args) => (await client.callTool({ name: 'echo', arguments: args })).content[0].text;
  expect((await client.listTools()).tools.at(-1).inputSchema).toMatchObject({
    required: ['ids'],
    properties: { ids: { type: 'array', items: { type: 'integer' } } },
  });
  expect(await call({ ids: [1], tag: 'A' })).toBe('{"ids":[1],"tag":"A"}');
  expect(await call({ ids: [1, 'x'] })).toContain('the input "ids[1]" must be a whole number');
  await client.close();
});

test.skipIf(!chromiumPath)(
  "the console's form outlines an input, and shows where it is wrong",
  async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page } = await openConsole(browser, service);
    await page.goto('/console/workflows/echo');
    await page.getByRole('button', { name: 'Start' }).click();
    const form = page.getByRole('dialog');
    await form.getByText('[integer]').waitFor();
    await form.getByLabel('size').fill('true');
    for (const ids of ['[1, "x"]', '[1]']) {
      await form.getByLabel('ids').fill(ids);
      await form.getByRole('button', { name: 'Start' }).click();
      if (ids !== '[1]') await form.getByText('"ids[1]" must be a whole number').waitFor();
    }
    const id = await until(() => /\/runs\/(.+)/.exec(page.url())?.[1]);
    expect(await sdk.result(id)).toEqual({ ids: [1], size: true });
  },
);
