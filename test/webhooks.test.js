import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from './support/service.js';
import { Site } from './support/site.js';

const KEY = Buffer.from('a made-up key of enough bytes');
const SECRET = `whsec_${KEY.toString('base64')}`;
const WAITS = `steps:
  a: {call: signal.wait, args: {name: paid}, result: first}
  b: {call: signal.wait, args: {name: paid}, result: second}
  c: {return: "\${[first, second]}"}`;
const ECHO = 'steps: {a: {return: "${args}"}}';
const FILES = {
  'workflows/order.yaml': `triggers:
  - webhook: {secret: HOOK}
    when: {type: [paid, settled]}
    signal: {run: "\${body.data.order}", name: paid}\n${WAITS}`,
  'workflows/other.yaml': WAITS,
  'workflows/relay.yaml': `triggers:
  - webhook:
      secret: HOOK
      scheme: standard
      input_map: {sum: "\${body.lines[0].sum}"}
      signal: {workflow: oth*, run: "\${body.run}", name: paid}`,
  'workflows/start.yaml': `triggers: [{webhook: {secret: HOOK}, dedupe: "\${body.n}", input_map: {to: "\${body.to.city}"}}]
args: {to: {}, n: {}}
steps: {a: {return: "\${args}"}}`,
  'workflows/any.yaml': `triggers: [{webhook: {secret: HOOK}}]\n${ECHO}`,
  'workflows/typed.yaml': `triggers: [{webhook: {secret: HOOK}}]
args: {to: {type: string}, n: {type: integer}, size: {type: number, default: 7}, tags: {type: array}}\n${ECHO}`,
  'workflows/untyped.yaml': `triggers: [{webhook: {secret: HOOK}}]
args: {n: {default: 1}, size: {default: 2}, zip: {default: "3"}, note: {default: none}, to: {type: [string, array], default: []}}\n${ECHO}`,
  'workflows/mapped.yaml': `triggers: [{webhook: {secret: HOOK}, input_map: {tags: "\${trigger.body.tag}"}}]
args: {tags: {type: array}}
${ECHO}`,
  'workflows/plain.yaml': `triggers: [{webhook: {secret: HOOK}}]\nargs: {to: {}}\n${ECHO}`,
  'workflows/batch.yaml': `triggers:
  - webhook: {secret: HOOK}
    when: {"[0].kind": open}
    dedupe: \${body[0].id}
    input_map: {events: "\${body}"}\n${ECHO}`,
  'workflows/told.yaml': `triggers:
  - {webhook: {secret: HOOK}, when: {kind: paid}, signal: {run: "\${body.run}", name: paid}}
  - {webhook: {secret: HOOK}, signal: {run: "\${body[0].run}", name: paid}}\n${WAITS}`,
};

let site;
let service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env: { HOOK: SECRET } });
});
afterAll(() => site.close());

const secondsAgo = (age) => Math.floor(Date.now() / 1000) - age;
function stripe(name, event, { age = 0, secret = SECRET } = {}) {
  const [body, time] = [JSON.stringify(event), secondsAgo(age)];
  const signature = createHmac('sha256', secret).update(`${time}.${body}`).digest('hex');
  return service.api(`/hooks/${name}`, {
    as: null,
    body,
    headers: { 'stripe-signature': `t=${time},v1=00,v1=${signature}` },
  });
}
function standard(name, id, event, { age = 0, key = KEY } = {}) {
  const [body, time] = [JSON.stringify(event), secondsAgo(age)];
  const signature = createHmac('sha256', key).update(`${id}.${time}.${body}`).digest('base64');
  const headers = { 'webhook-id': id, 'webhook-timestamp': time, 'webhook-signature': `v1,AAAA v1,${signature}` };
  return service.api(`/hooks/${name}`, { as: null, body, headers });
}

describe.concurrent('a webhook', () => {
  test('signals once for each event, before, during and after the run', async ({ expect }) => {
    const event = (id, type = 'paid') => ({ id, type, data: { order: 'o1' } });
    expect((await stripe('order', event('e1'))).status).toBe(404);
    await service.sdk.start('order', {}, { id: 'o1' });
    for (const one of [event('e1'), event('e1'), event('e2', 'created'), { id: 'e3', type: 'paid' }, event('e4')])
      expect((await stripe('order', one)).status).toBe(200);
    expect(await service.sdk.result('o1')).toEqual([event('e1'), event('e4')]);
    expect((await stripe('order', event('e4'))).json).toEqual({ id: 'o1' });
    expect((await stripe('order', event('e5'))).json.ignored).toContain('already ended');
    expect((await service.ok('runs/o1/steps')).decisions[0]).toMatchObject({ by: 'webhook', action: 'late signal' });
  });

  test("reaches another workflow's run only where its file says so", async ({ expect }) => {
    await service.sdk.start('other', {}, { id: 'x1' });
    expect((await stripe('order', { id: 'e', type: 'paid', data: { order: 'x1' } })).status).toBe(404);
    for (const sum of [1, 1, 2]) await standard('relay', `m${sum}`, { run: 'x1', lines: [{ sum }] });
    expect(await service.sdk.result('x1')).toEqual([{ sum: 1 }, { sum: 2 }]);
    await expect(service.sdk.start('relay')).rejects.toThrow('has no steps');
  });

  test('starts one run for each "dedupe", with mapped inputs', async ({ expect }) => {
    const first = await standard('start', 'a', { n: 1, to: { city: 'Rome' }, more: 1 });
    const again = await stripe('start', { n: 1, to: { city: 'Oslo' } });
    expect([first.status, again.status, again.json.id]).toEqual([201, 200, first.json.id]);
    expect(await service.sdk.result(first.json.id)).toEqual({ to: 'Rome', n: 1 });
    expect((await stripe('start', {})).status).toBe(400);
  });

  test('refuses a wrong key, time or scheme', async ({ expect }) => {
    const answers = await Promise.all([
      ...[{ secret: 'other' }, { age: 900 }, { age: -900 }].map((how) => stripe('start', { n: 2 }, how)),
      ...[{ key: SECRET }, { age: 900 }].map((how) => standard('start', 'b', { n: 2 }, how)),
      stripe('relay', { run: 'x1' }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(Array(6).fill(401));
  });
});

describe.concurrent.each(['signed', 'sent with a token'])('a delivery that is %s', (how) => {
  const FORM = 'application/x-www-form-urlencoded';
  function post(name, body, type = FORM) {
    const signature = { 'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}` };
    const sender = how === 'signed' ? { as: null, headers: signature } : {};
    return service.api(`/hooks/${name}`, { ...sender, body, headers: { ...sender.headers, 'content-type': type } });
  }
  const list = (name, value) => post(name, JSON.stringify(value), 'application/json');
  const inputsOf = async (answer) => service.sdk.result((await answer).json.id);

  test('may be a form, whose fields are read as their inputs', async ({ expect }) => {
    const form = 'to=%2B15550100&text=K%C3%A4se+%26+tea&n=007&tags=a&tags=b';
    expect(await inputsOf(post('any', form))).toEqual({
      to: '+15550100',
      text: 'Käse & tea',
      n: '007',
      tags: ['a', 'b'],
    });
    expect(await inputsOf(post('typed', 'to=1&n=2&size=&tags=a&x=1'))).toEqual({ to: '1', n: 2, size: 7, tags: ['a'] });
    expect(await inputsOf(post('untyped', 'n=7&size=&zip=7&note=&to=a'))).toEqual({
      n: 7,
      size: 2,
      zip: '7',
      note: '',
      to: 'a',
    });
    expect(await inputsOf(post('mapped', 'tag=a'))).toEqual({ tags: ['a'] });
    expect((await post('any', 'text=K%E4se')).json.detail).toContain('not in UTF-8');
  });

  test('may be JSON that is called a form, or that is in one', async ({ expect }) => {
    expect(await inputsOf(post('any', '{"a": "b=c"}'))).toEqual({ a: 'b=c' });
    expect(await inputsOf(post('any', 'payload=%7B%22a%22%3A1%7D'))).toEqual({ a: 1 });
    expect(await inputsOf(post('any', 'payload=hello'))).toEqual({ payload: 'hello' });
    expect(await inputsOf(post('any', 'payload=%7B%7D&more=1'))).toEqual({ payload: '{}', more: '1' });
  });

  test('may be a list, which is one input', async ({ expect }) => {
    expect(await inputsOf(list('any', [1, 2]))).toEqual({ body: [1, 2] });
    expect(await inputsOf(list('typed', [1, 2]))).toEqual({ tags: [1, 2], size: 7 });
    expect((await list('plain', [1])).json.detail).toContain('needs an input named "body"');

    const events = [{ id: how, kind: 'open' }, { id: 2 }];
    const first = await list('batch', events);
    expect(await inputsOf(first)).toEqual({ events });
    expect((await list('batch', [events[0]])).json).toEqual(first.json);
    expect((await list('batch', [{ id: 3, kind: 'click' }])).json.ignored).toContain('no "when"');
  });

  test('signals with a form or a list', async ({ expect }) => {
    const { id } = await service.sdk.start('told');
    await post('told', `kind=paid&run=${id}`);
    await list('told', [{ run: id }]);
    expect(await service.sdk.result(id)).toEqual([{ kind: 'paid', run: id }, [{ run: id }]]);
  });
});

test("what Stripe has signed does not pass for a form with GitHub's signature", async ({ expect }) => {
  const body = `${secondsAgo(900)}.{"note": "&to=x&"}`;
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`,
  };
  expect((await service.api('/hooks/any', { as: null, body, headers })).status).toBe(401);
});
