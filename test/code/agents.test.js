// Agents with tools, against a local model server. The cases share one service, and the last one kills it.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { ROOT, Site } from '../support/site.js';
import { until } from '../support/until.js';

const LONG = '12345678901234567890123';
const HELP = `
      call: agent.run
      args: {prompt: "\${args.prompt}", messages: "\${args.history}", system: Be brief, maxTurns: "\${args.turns}"}
      result: answer
      tools:
        stock: {call: shop.stock, args: {key: "\${secrets.KEY}"}}
        ping: {call: shop.ping, description: Pings, parameters: {at: {type: string, required: true}}}
        refund: {workflow: refund, args: {shop: ours}, approval: true}`;
/** A workflow that fixes all the arguments of a tool. */
const fixing = (at, more = '') => `steps: {help: {call: agent.run, args: {prompt: "\${run.id}"}, tools: {
  ping: {call: shop.ping, parameters: {at: {}}},
  fixed: {call: shop.ping, parameters: {}, args: {at: "${at}"}, ${more}}}}}`;
const only = (tool) =>
  `secrets: [KEY]\nsteps: {help: {call: agent.run, args: {prompt: "\${run.id}"}, tools: {${tool}}}}`;
const mixed = (body) =>
  only(`send: {call: shop.send, parameters: {}, approval: true, args: {body: {key: "\${secrets.KEY}", ${body}}}}`);
const FILES = {
  'workflows/mixed.yaml': mixed('to: "mixed-ann?fails=2"'),
  'workflows/telling.yaml': only('pay: {call: shop.pay, parameters: {at: {}}, onError: tell}'),
  'workflows/typo.yaml': fixing('typo?status=404'),
  'workflows/guarded.yaml': fixing('typo?status=404', 'approval: true'),
  'actions/shop.mjs': `import { z } from '${pathToFileURL(path.join(ROOT, 'node_modules/zod/index.js'))}';
import { defineAction } from '${pathToFileURL(path.join(ROOT, 'packages/sdk/src/define-action.ts'))}';
export const stock = defineAction({
  args: z.object({ sku: z.string().min(2), key: z.string() }).describe('Counts the stock'),
  run: ({ sku, key }) => ({ sku, left: ${LONG}n, key }),
});
export const send = ({ body }, context) => ping({ at: body.to }, context);
const begun = new Set();
export async function pay({ at }, context) {
  if (at === 'drop' && !begun.has(at) && begun.add(at))
    throw new TypeError('fetch failed', { cause: Object.assign(new Error('closed'), { code: 'UND_ERR_SOCKET' }) });
  await ping({ at }, context);
  throw Object.assign(new Error('in progress'), { code: 'conflict', status: 409 });
}
export async function ping({ at }, { signal }) {
  if (!(await fetch('@WITNESS@/' + at, { signal })).ok) throw new Error('down');
  return 'pong';
}`,
  'workflows/refund.yaml': `description: Refunds an order
args: {order: {type: integer, required: true, description: Its number}, note: {type: string}, shop: {type: string}}
steps: {pay: {call: shop.ping, args: {at: "refund-\${args.order}?\${args.note == 'flaky' ? 'fails=1' : ''}"}}, done: {return: "\${args.order}"}}`,
  'workflows/help.yaml': `secrets: [KEY]\nsteps:\n  help:${HELP}\n  done: {return: "\${answer}"}`,
  'workflows/each.yaml': `secrets: [KEY]
steps:
  each:
    parallel:
      in: \${args.prompts}
      as: prompt
      onError: ignore
      result: all
      steps:
        help:${HELP.replace('args.prompt', 'prompt').replaceAll('\n', '\n    ')}
  done: {return: "\${list.pluck(all, 'text')}"}`,
};
const KEYS = { KEY: 'a-very-secret-key', STEPWELL_AGENT_API_KEY: 'the-key-of-the-api' };

/** For each prompt, the tools that the model calls in each turn. After those it answers. */
const scripts = new Map();
const requests = [];
const sentFor = (prompt) => requests.filter((one) => one.prompt === prompt).map(({ body }) => body);
const toldFor = (prompt) =>
  sentFor(prompt)
    .at(-1)
    .messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));

const server = http.createServer(async (request, response) => {
  const body = await json(request);
  const { messages } = body;
  const from = messages.findLastIndex(({ role }) => role === 'user');
  const prompt = messages[from].content;
  requests.push({ prompt, body });
  // Like the real API, it wants an answer to each call.
  const asked = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const answered = messages.flatMap(({ tool_call_id }) => tool_call_id ?? []);
  const isSound = String(asked) === String(answered) && new Set(asked).size === asked.length;
  const calls = scripts.get(prompt)?.[messages.slice(from).filter(({ role }) => role === 'assistant').length];
  const tool_calls = calls?.map(([name, args]) => ({
    id: 'the same',
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const message = { role: 'assistant', content: calls ? null : `done: ${prompt}`, refusal: null, tool_calls };
  const choices = [{ index: 0, finish_reason: prompt === 'cut' ? 'length' : calls ? 'tool_calls' : 'stop', message }];
  response.writeHead(isSound ? 200 : 400, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 10, completion_tokens: 1 } }));
});

let site, service;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  site = (await Site.create('embedded')).write(FILES);
  Object.assign(site.env, KEYS, { STEPWELL_AGENT_API_URL: url, STEPWELL_AGENT_API_MODEL: 'small' });
  service = await startService(site);
});
afterAll(() => site.close().then(() => server.close()));

const ended = async (id) => (await service.sdk.waitAll([id]))[0];
function start(id, script, inputs) {
  scripts.set(id, script);
  return service.sdk.start('help', { prompt: id, ...inputs }, { id });
}
const run = (id, ...rest) => start(id, ...rest).then(() => ended(id));
const question = (id) =>
  until(
    async () =>
      (await service.sdk.call('runs.why', { run: id })).reasons.find(({ kind }) => kind === 'approval')?.subject,
  );
const ping = (at) => ['ping', { at }];

test.concurrent('an upgrade gives a conversation another tool, and takes none away', async () => {
  await start('upgraded', [[['refund', { order: 91 }]], [['more', {}]]]);
  await question('upgraded');
  const upgrade = (source) => service.sdk.upgrade('upgraded', { source });
  const source = FILES['workflows/help.yaml'];
  await expect(upgrade(source.replace(/ +ping: .*\n/, ''))).rejects.toThrow('its tools, which lack "ping"');
  await upgrade(source.replace('tools:', 'tools:\n        more: {call: shop.ping, parameters: {}, args: {at: more}}'));
  await service.sdk.approve('upgraded');
  expect((await ended('upgraded')).status).toBe('completed');
  expect(toldFor('upgraded').join()).toMatch(/91.*pong/);
});

test.concurrent('the model is offered each tool without what the file fixes, and a conversation goes on', async () => {
  const { output } = await run('first', [
    [
      ['stock', { sku: 'ab' }],
      ['stock', { sku: 'a' }],
    ],
  ]);
  const [opening] = sentFor('first');
  const tool = (name, description, properties, required) => ({
    type: 'function',
    function: { name, description, parameters: { type: 'object', properties, required, additionalProperties: false } },
  });
  expect(opening).toEqual({
    model: 'small',
    messages: [
      { role: 'system', content: 'Be brief' },
      { role: 'user', content: 'first' },
    ],
    tools: [
      tool('stock', 'Counts the stock', { sku: { type: 'string', minLength: 2 } }, ['sku']),
      tool('ping', 'Pings', { at: { type: 'string' } }, ['at']),
      tool(
        'refund',
        'Refunds an order',
        { order: { type: 'integer', description: 'Its number' }, note: { type: 'string' } },
        ['order'],
      ),
    ],
  });
  expect(toldFor('first')).toEqual([
    `{"sku":"ab","left":${LONG},"key":"***"}`,
    expect.stringMatching(/invalid_arguments.*sku.*Too small/),
  ]);
  expect(output).toMatchObject({ text: 'done: first', turns: 2, usage: { inputTokens: 20, outputTokens: 2 } });
  expect(output.messages).toEqual([
    ...sentFor('first')[1].messages.slice(1),
    { role: 'assistant', content: 'done: first' },
  ]);

  const second = await run('second', [[ping('second')]], { history: output.messages });
  expect(sentFor('second')[0].messages).toEqual([
    opening.messages[0],
    ...output.messages,
    { role: 'user', content: 'second' },
  ]);
  expect(second.output.messages).toHaveLength(output.messages.length + 4);
});

test.concurrent('a tool waits for a person who sees its arguments, and a replay goes on inside it', async () => {
  await start('asked', [
    [['refund', { order: 1, note: 'a\u202eb' }]],
    [['refund', `{"order": ${LONG}, "note": "flaky"}`]],
  ]);
  expect(await question('asked')).toBe(
    'The model wants to call refund with {"order":1,"note":"a\\u202eb","shop":"ours"}',
  );
  await service.sdk.reject('asked', { feedback: 'not that one' });
  await until(async () => (await question('asked')).includes(`{"order":${LONG},`));
  await service.sdk.approve('asked');
  expect((await ended('asked')).error).toMatchObject({ step: 'refund', message: 'refund, step pay: down' });
  await service.sdk.replay('asked');
  expect((await ended('asked')).status).toBe('completed');
  expect(toldFor('asked')).toEqual([expect.stringMatching(/rejected.*not that one/), LONG]);
  expect([sentFor('asked').length, site.witness.count('refund-1'), site.witness.count(`refund-${LONG}`)]).toEqual([
    3, 0, 2,
  ]);
  const { stdout } = await site.cli('show', 'asked');
  expect(stdout).toMatch(/help +agent\.run .* 3 done\n.* approve refund +human\.approve .*\n.* refund +workflow\.run /);
});

test.concurrent('a replay repeats only the tool that failed', async () => {
  const failed = await run('failed', [[ping('failed-a'), ping('failed-b?fails=1'), ping('failed-c')]]);
  expect(failed.error).toMatchObject({ path: 'help/tools/ping', message: 'down' });
  await service.sdk.replay('failed');
  expect((await ended('failed')).output.text).toBe('done: failed');
  expect([sentFor('failed').length, ...[...'abc'].map((one) => site.witness.count(`failed-${one}`))]).toEqual([
    2, 1, 2, 1,
  ]);
});

test.concurrent("a replay takes a tool's corrected arguments", async () => {
  scripts.set('typo', [[['fixed', {}]]]);
  await service.sdk.start('typo', {}, { id: 'typo' });
  expect((await ended('typo')).status).toBe('failed');
  await service.sdk.call('runs.replay', { run: 'typo', source: `name: typo\n${fixing('mended')}` });
  expect([(await ended('typo')).status, site.witness.count('mended')]).toEqual(['completed', 1]);
});

test.concurrent('corrected arguments that need an approval get a new one', async () => {
  scripts.set('guarded', [[ping('guarded-a'), ['fixed', {}]]]);
  await service.sdk.start('guarded', {}, { id: 'guarded' });
  await question('guarded');
  await service.sdk.approve('guarded');
  expect((await ended('guarded')).status).toBe('failed');
  const source = `name: guarded\n${fixing('guarded-b', 'approval: true')}`;
  await service.sdk.call('runs.replay', { run: 'guarded', source, rewind: 'help/tools/fixed/arguments' });
  expect(await question('guarded')).toBe('The model wants to call fixed with {"at":"guarded-b"}');
  await service.sdk.approve('guarded');
  expect((await ended('guarded')).status).toBe('completed');
  expect([sentFor('guarded').length, ...[...'ab'].map((one) => site.witness.count(`guarded-${one}`))]).toEqual([
    2, 1, 1,
  ]);
});

test.concurrent('a replay with another file sends what was approved beside a secret, or nothing', async () => {
  scripts.set('mixed', [[['send', {}]]]);
  await service.sdk.start('mixed', {}, { id: 'mixed' });
  expect(await question('mixed')).toContain('{"body":{"key":"***","to":"mixed-ann?fails=2"}}');
  await service.sdk.approve('mixed');
  await ended('mixed');
  const replay = (body) =>
    service.sdk.call('runs.replay', { run: 'mixed', source: `name: mixed\n${mixed(body)}` }).then(() => ended('mixed'));
  expect((await replay('to: mixed-bob')).error.message).toBe('down');
  expect((await replay('cc: a, to: mixed-bob')).error.message).toContain('--rewind help/tools/send/arguments');
  expect(['ann', 'bob'].map((one) => site.witness.count(`mixed-${one}`))).toEqual([2, 0]);
});

test.concurrent('an approval that a replay adds is asked for after the rewind that the error names', async () => {
  scripts.set('added', [[['fixed', {}]]]);
  await service.sdk.start('typo', {}, { id: 'added' });
  await ended('added');
  await service.sdk.call('runs.replay', { run: 'added', source: `name: typo\n${fixing('added', 'approval: true')}` });
  const [, rewind] = /--rewind (\S+)/.exec((await ended('added')).error.message);
  await service.sdk.call('runs.replay', { run: 'added', rewind });
  expect(await question('added')).toContain('{"at":"added"}');
  await service.sdk.approve('added');
  expect([(await ended('added')).status, site.witness.count('added')]).toEqual(['completed', 1]);
});

test.concurrent('the model is told of a tool that a replay has removed', async () => {
  scripts.set('removed', [[['fixed', {}], ping('removed')]]);
  await service.sdk.start('typo', {}, { id: 'removed' });
  await ended('removed');
  const source = `name: typo\n${fixing('kept').replace(/ +ping: .*\n/, '')}`;
  await service.sdk.call('runs.replay', { run: 'removed', source });
  await ended('removed');
  expect(toldFor('removed')).toEqual(['pong', expect.stringMatching(/unknown_tool.*named ping/)]);
});

test.concurrent('the model hears neither of a lost connection, nor of a refusal in its replay', async () => {
  scripts.set('drop', [[['pay', { at: 'drop' }]]]);
  await service.sdk.start('telling', {}, { id: 'drop' });
  expect((await ended('drop')).error?.message).toBe('fetch failed');
  await service.sdk.replay('drop');
  expect([(await ended('drop')).error?.code, sentFor('drop').length]).toEqual(['conflict', 1]);
});

test.concurrent('a call does not run if its reply was cut off, or if masking would change it', async () => {
  await Promise.all([run('cut', [[ping('cut')]]), run('masked', [[ping(`masked?${KEYS.STEPWELL_AGENT_API_KEY}`)]])]);
  expect([...toldFor('cut'), ...toldFor('masked')].join()).toMatch(/was cut off.*text of a secret/);
  expect(['cut', 'masked'].map((name) => site.witness.count(name))).toEqual([0, 0]);
});

test.concurrent('a replay with a higher limit goes on from the last turn', async () => {
  const { error } = await run('endless', [[ping('endless-a')], [ping('endless-b')]], { turns: 2 });
  expect([error.code, site.witness.count('endless-b')]).toEqual(['turn_limit', 0]);
  const source = `name: help\n${FILES['workflows/help.yaml'].replace('"${args.turns}"', '5')}`;
  await service.sdk.call('runs.replay', { run: 'endless', source });
  expect((await ended('endless')).output.turns).toBe(3);
  expect([...'ab'].map((one) => site.witness.count(`endless-${one}`))).toEqual([1, 1]);
});

test.concurrent('an onward replay mends one item, and asks the model nothing again', async () => {
  scripts
    .set('good', [[ping('good'), ping('good')], [ping('good')]])
    .set('bad', [[ping('bad-a')], [ping('bad-b?fails=1')]]);
  await service.sdk.start('each', { prompts: ['good', 'bad'] }, { id: 'each' });
  expect((await ended('each')).output).toEqual(['done: good', null]);
  await service.sdk.replay('each', { onward: true });
  expect((await ended('each')).output).toEqual(['done: good', 'done: bad']);
  expect(['good', 'bad'].map((prompt) => sentFor(prompt).length)).toEqual([3, 3]);
  expect(['good', 'bad-a', 'bad-b'].map((name) => site.witness.count(name))).toEqual([3, 1, 2]);
});

test('no turn stores the history again, and no secret is stored or sent', async () => {
  const turns = Array.from({ length: 12 }, (_, at) => [['stock', { sku: at === 0 ? 'the-first-sku' : 'another' }]]);
  expect((await run('long', turns, { turns: 13 })).output.turns).toBe(13);
  await site.cli('export', 'all.ndjson');
  const stored = fs.readFileSync(path.join(site.dir, 'all.ndjson'), 'utf8');
  // An export has the bytes of files in hexadecimal.
  const copies = (text) => stored.split(new RegExp(`${text}|${Buffer.from(text).toString('hex')}`)).length - 1;
  expect(copies('the-first-sku')).toBeGreaterThan(0);
  expect(copies('the-first-sku')).toBeLessThanOrEqual(copies('another') / 11 + 2);
  for (const key of Object.values(KEYS))
    expect([copies(key), JSON.stringify(requests).includes(key)]).toEqual([0, false]);
});

test('a crash repeats no call that has ended, and leaves the one that it cut off in doubt', async () => {
  scripts.set('doubt', [[['pay', { at: 'doubt?hold=crash' }]]]);
  await service.sdk.start('telling', {}, { id: 'doubt' });
  await until(() => site.witness.count('doubt') > 0);
  await start('crash', [[ping('crash-a')], [ping('crash-b'), ping('crash-c?hold=crash')]]);
  await until(() => site.witness.count('crash-c') > 0);
  await service.crash();
  site.witness.open('crash');
  expect((await site.finished('crash')).output.turns).toBe(3);
  expect([sentFor('crash').length, ...[...'abc'].map((one) => site.witness.count(`crash-${one}`))]).toEqual([
    3, 1, 1, 2,
  ]);
  expect([(await site.finished('doubt')).error?.code, sentFor('doubt').length]).toEqual(['conflict', 1]);
});
