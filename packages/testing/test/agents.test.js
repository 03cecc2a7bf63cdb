// `agent.run` with tools, where mocks answer for the model.
import { expect, test } from 'vitest';
import { run } from './support.js';

const FILES = {
  'actions/shop.mjs': 'export function pay() {}',
  'workflows/ship.yaml': `description: Ships an order
args: {order: {type: integer, required: true}, depot: {type: string, required: true}}
steps: {send: {call: shop.pay, result: sent}, done: {return: "\${args}"}}`,
  'workflows/both.yaml': 'steps: {all: {parallel: {branches: [{slow: {call: shop.pay}}, {quick: {call: shop.pay}}]}}}',
  'workflows/sorry.yaml': 'steps: {send: {try: {call: shop.pay}, except: {raise: {code: sorry, message: later}}}}',
};
const PAY = { call: 'shop.pay', parameters: { amount: { type: 'integer', required: true } } };
const SHIP = { workflow: 'ship', args: { depot: 'north' } };

const agent = (tools, more, args) => ({
  call: 'agent.run',
  args: { prompt: 'Go', ...args },
  tools,
  result: 'answer',
  ...more,
});
const TOLD = '${list.pluck(list.filter(answer.messages, m => m.role == "tool"), "content")}';
const flow = (help, header) => ({ ...header, steps: { help, done: { return: TOLD } } });
const asks = (...calls) => ({ toolCalls: calls.map(([name, args]) => ({ name, args })) });
const model = (...sequence) => ({ call: 'agent.run', sequence });
const DONE = { reply: 'Done' };
const PAYS = asks(['pay', { amount: 1 }]);
const error = (code, text) => ({ $matches: `^\\{"error":\\{"code":"${code}","message":".*${text}` });

async function check(workflow, ...cases) {
  const tests = cases.map((one, at) => ({ name: `case ${at}`, ...one }));
  const { faults, count, problems } = await run(JSON.stringify(workflow), ` ${JSON.stringify(tests)}`, FILES);
  expect([faults, count, problems]).toEqual(['', cases.length, {}]);
}

test('the calls of one turn run in order, and each that is refused goes back to the model in its place', () => {
  const file = { name: 'a', type: '', size: 1, sha256: 'a'.repeat(64), $file: '0198c0de-0000-7000-8000-000000000000' };
  const calls = [
    [['pay', { amount: 1, note: '${secrets.KEY}' }], 'paid'],
    [['shop.pay', {}], error('unknown_tool', 'the tools are pay, ship')],
    [['pay', '{"amount": '], error('invalid_arguments', 'not valid JSON')],
    [['pay', '{"amount": 1, "amount": 2}'], error('invalid_arguments', 'not valid JSON')],
    [['pay', '[1]'], error('invalid_arguments', 'must be a JSON object')],
    [['pay', { amount: 'one' }], error('invalid_arguments', 'must be a whole number')],
    [['pay', { amount: 1, account: 'theirs' }], error('invalid_arguments', 'no parameter .*account')],
    [['pay', JSON.stringify({ amount: 1, note: [file] })], error('invalid_arguments', 'handle of a file')],
    [['ship', { order: 1, depot: 'south' }], error('invalid_arguments', 'no parameter .*depot')],
    [['ship', ''], error('invalid_arguments', 'order.* is required')],
    [['ship', '{"order": 12345678901234567890123}'], '{"order":12345678901234567890123,"depot":"north"}'],
  ];
  const pay = { ...PAY, parameters: { ...PAY.parameters, note: {} }, args: { account: 'ours' } };
  return check(flow(agent({ pay, ship: SHIP })), {
    mocks: [model(asks(...calls.map(([call]) => call)), DONE), { call: 'shop.pay', result: 'paid' }],
    expect: {
      output: calls.map(([, told]) => told),
      order: [{ step: 'pay', args: { amount: 1, account: 'ours', note: '${secrets.KEY}' } }, { step: 'ship' }],
      calls: [
        { step: 'pay', count: 1 },
        { step: 'ship', count: 1 },
      ],
    },
  });
});

test('nested parameters are checked before the tool is called', () => {
  const lines = { type: 'array', items: { type: 'object', properties: { count: { type: 'integer', minimum: 1 } } } };
  const calls = [0, 1].map((count) => ['pay', { lines: [{ count }] }]);
  return check(flow(agent({ pay: { ...PAY, parameters: { lines } } })), {
    mocks: [model(asks(...calls), DONE), { step: 'pay', result: 'paid' }],
    expect: { output: [error('invalid_arguments', 'lines.0..count.* at least 1'), 'paid'] },
  });
});

const failing = (failure, expected) => ({
  mocks: [model(PAYS, ...(expected.error ? [] : [DONE])), { step: 'pay', error: failure }],
  expect: expected,
});

test('a failed tool fails the step, unless it has only refused its arguments', () =>
  check(
    flow(agent({ pay: PAY })),
    failing({ code: 'declined' }, { error: { code: 'declined', step: 'pay' } }),
    failing({ code: 'rejected' }, { error: { code: 'rejected' } }),
    failing({ code: 'invalid_arguments', message: 'too much' }, { output: [error('invalid_arguments', 'too much')] }),
  ));

test('with "onError: tell", the model hears of a failure only if that leaves no doubt about its effect', () =>
  check(
    flow(agent({ pay: { ...PAY, onError: 'tell', timeout: '1m' } })),
    failing({ code: 'declined', message: 'no funds' }, { output: [error('declined', 'no funds')] }),
    failing({ code: 'http', status: 404 }, { output: [error('http', '')] }),
    failing({ code: 'http', status: 504 }, { error: { status: 504 } }),
    ...['network', 'interrupted', 'crashed', 'cancelled', 'invalid_result', 'items_failed'].map((code) =>
      failing({ code }, { error: { code } }),
    ),
    { mocks: [model(PAYS), { step: 'pay', takes: '2m' }], expect: { error: { code: 'timeout' } } },
    { mocks: [model(PAYS), { step: 'pay', takes: '50s' }], cancel: '10s', expect: { status: 'cancelled' } },
  ));

test('an attempt that may have had its effect keeps the model from hearing of a later refusal', () =>
  check(flow(agent({ pay: { ...PAY, onError: 'tell', retry: 2 } })), {
    mocks: [model(PAYS), { step: 'pay', sequence: [{ error: { code: 'network' } }, { error: { code: 'duplicate' } }] }],
    expect: { error: { code: 'duplicate' } },
  }));

test('so does an earlier try of a workflow', () =>
  check(flow(agent({ ship: { ...SHIP, onError: 'tell', retry: 2 } })), {
    mocks: [
      model(asks(['ship', { order: 1 }])),
      { call: 'shop.pay', sequence: [{ error: { code: 'network' } }, { error: { code: 'duplicate' } }] },
    ],
    expect: { error: { code: 'duplicate' } },
  }));

test('so does any call of a workflow that was cut off or is in doubt, whatever failure ends that', () => {
  const tools = Object.fromEntries(['both', 'sorry'].map((name) => [name, { workflow: name, onError: 'tell' }]));
  const declined = { workflow: 'both', step: 'quick', takes: '1s', error: { code: 'declined' } };
  const told = (name, code, ...mocks) => ({
    mocks: [model(asks([name, {}]), DONE), ...mocks],
    expect: { output: [error(code, '')] },
  });
  const untold = (name, code, ...mocks) => ({
    mocks: [model(asks([name, {}])), ...mocks],
    expect: { error: { code } },
  });
  return check(
    flow(agent(tools)),
    untold('both', 'declined', { workflow: 'both', step: 'slow', takes: '1m' }, declined),
    told('both', 'declined', { workflow: 'both', step: 'slow', result: 1 }, declined),
    untold('sorry', 'sorry', { call: 'shop.pay', error: { code: 'network' } }),
    told('sorry', 'sorry', { call: 'shop.pay', error: { code: 'declined' } }),
  );
});

test("an approval shows the model's values beside a secret", () => {
  const args = {
    body: { key: '${secrets.KEY}', amount: '${input.amount}', to: ['ann', '${secrets.KEY}'] },
    url: '/pay/${input.amount}?key=${secrets.KEY}',
    sign: '${secrets.KEY + input.amount}',
  };
  const made = (key, sign) => ({ body: { key, amount: 1, to: ['ann', key] }, url: `/pay/1?key=${key}`, sign });
  return check(flow(agent({ pay: { ...PAY, args, approval: true } }), { secrets: ['KEY'] }), {
    mocks: [model(PAYS, DONE), { step: 'pay', result: 'paid' }],
    approvals: [{ at: '1h' }],
    expect: {
      order: [
        { call: 'human.approve', args: { details: made('***', '*** computed from 1') } },
        { step: 'pay', args: made('secret-KEY', 'secret-KEY1') },
      ],
    },
  });
});

test('a child that has begun, or a "yield" that breaks, is not taken for a refusal', async () => {
  const mocks = [model(asks(['ship', { order: 1 }])), { call: 'shop.pay', error: { code: 'invalid_arguments' } }];
  await check(flow(agent({ ship: SHIP })), { mocks, expect: { error: { code: 'invalid_arguments', step: 'ship' } } });
  await check(flow(agent({ pay: { ...PAY, onError: 'tell', yield: '${output.a.b}' } })), {
    mocks: [model(PAYS), { step: 'pay', result: null }],
    expect: { error: { code: 'expression' } },
  });
});

test("the model's calls and each tool have their own retry, timeout and throttle", () => {
  const pay = { ...PAY, retry: { attempts: 2, delay: 0 }, throttle: { key: 'bank', rate: '1/h' } };
  const ship = { ...SHIP, retry: { attempts: 2, delay: 0 } };
  const busy = { error: { code: 'http', status: 503 } };
  return check(flow(agent({ pay, ship }, { retry: { attempts: 2, delay: 0 }, timeout: '1m' })), {
    mocks: [
      model(busy, asks(['pay', { amount: 1 }], ['ship', { order: 1 }]), { takes: '2m' }, DONE),
      { step: 'pay', sequence: [busy, { result: 1, takes: '10m' }] },
      { workflow: 'ship', step: 'send', sequence: [busy, { result: 2 }] },
    ],
    expect: { output: ['1', '{"order":1,"depot":"north"}'], elapsed: '71m' },
  });
});

test('an approval does not compute the side of a condition that is not taken', () => {
  const parameters = { ...PAY.parameters, ref: { type: 'string' } };
  const args = { sign: '${input.ref ? secrets.KEY + text.urlEncode(input.ref) : secrets.KEY}' };
  return check(flow(agent({ pay: { ...PAY, parameters, args, approval: true } }), { secrets: ['KEY'] }), {
    mocks: [model(PAYS, DONE), { step: 'pay', result: 'paid' }],
    approvals: [{}],
    expect: { calls: [{ step: 'pay', args: { sign: 'secret-KEY' } }], output: ['paid'] },
  });
});

test('an approval shows the arguments that the tool then gets, and a rejection goes to the model', () => {
  const approval = { approvers: ['lead'], timeout: '1d', message: 'Pay ${input.amount}?' };
  const parameters = { ...PAY.parameters, note: { type: 'string' } };
  const pay = { ...PAY, parameters, args: { at: '${time.now()}', key: '${secrets.KEY}' }, approval };
  const at = Date.parse('2026-01-01') / 1000;
  return check(
    flow(agent({ pay }), { secrets: ['KEY'] }),
    {
      mocks: [model(PAYS, DONE), { step: 'pay', result: 'paid with secret-KEY' }],
      approvals: [{ at: '1h' }],
      expect: {
        order: [
          {
            call: 'human.approve',
            args: { message: 'Pay 1?', approvers: ['lead'], details: { amount: 1, at, key: '***' } },
          },
          { step: 'pay', args: { amount: 1, at, key: 'secret-KEY' } },
        ],
        output: ['paid with ***'],
      },
    },
    {
      mocks: [model(PAYS, DONE)],
      approvals: [{ approved: false, feedback: 'too early' }],
      expect: { output: [error('rejected', 'lead rejected it: too early')] },
    },
    {
      mocks: [model(asks(['pay', { amount: 1, note: 'x'.repeat(32_000) }]), DONE)],
      expect: { output: [error('too_long', 'at most 32,000')] },
    },
    { mocks: [model(PAYS)], expect: { error: { code: 'timeout' }, elapsed: '1d' } },
  );
});

test('the tools of the last turn do not run, and the limit is not retried', () =>
  check(flow(agent({ pay: PAY }, { retry: 3 }, { maxTurns: 3 })), {
    mocks: [model(PAYS), { step: 'pay', result: 1 }],
    expect: {
      error: { code: 'turn_limit', step: 'help' },
      calls: [
        { call: 'agent.run', count: 3 },
        { step: 'pay', count: 2 },
      ],
    },
  }));

test('a reply that lacks its fields is asked for again, and no tool is', () => {
  const help = agent({ pay: PAY }, { retry: 2 }, { fields: ['ok'], qualityCheck: {} });
  return check(
    { steps: { help, done: { return: '${[answer.data.ok, answer.turns, answer.messages.length]}' } } },
    {
      mocks: [model(PAYS, DONE, { reply: { ok: true } }), { step: 'pay', result: 1 }],
      expect: { output: [true, 2, 4], calls: [{ step: 'pay', count: 1 }] },
    },
  );
});

test('each item of nested fan-outs, and each round of a loop, has a conversation of its own', () => {
  const help = agent({ pay: { ...PAY, args: { who: '${a}${b}${round}' }, yield: '${a}${b}${round}' } });
  const rounds = { for: { in: [1, 2], as: 'round', steps: { help } } };
  const inner = { parallel: { in: ['x', 'y'], as: 'b', result: 'inner', yield: TOLD, steps: { rounds } } };
  const outer = { parallel: { in: ['p', 'q'], as: 'a', result: 'all', steps: { inner } } };
  const answered = { call: 'agent.run', args: { messages: { $contains: { $contains: { role: 'tool' } } } }, ...DONE };
  return check(
    { steps: { outer, done: { return: '${all}' } } },
    {
      mocks: [answered, model(PAYS), { step: 'pay', result: 1 }],
      expect: {
        output: [
          [['px2'], ['py2']],
          [['qx2'], ['qy2']],
        ],
        calls: [{ step: 'pay', count: 8 }],
      },
    },
  );
});

test('a built-in action gets only the parameters that the file opens, and a plain function must have some', async () => {
  const get = { call: 'http.get', args: { url: 'https://shop.example/stock' }, yield: '${output.body}' };
  await check(flow(agent({ get })), {
    mocks: [model(asks(['get', { headers: {} }], ['get', {}]), DONE), { step: 'get', body: '3 left' }],
    expect: { output: [error('invalid_arguments', 'no parameter'), '3 left'] },
  });
  await check(flow(agent({ pay: { call: 'shop.pay' } })), {
    mocks: [model(DONE)],
    expect: { error: { message: { $contains: 'needs "parameters", because shop.pay has no schema' } } },
  });
});

test.each([
  [agent({ t: { call: 'shop.pai' } }), 'there is no action "shop.pai"'],
  [agent({ t: { ...SHIP, args: { depot: '${secrets.KEY}' } } }), 'workflow.run stores its arguments'],
  [agent({ t: { ...PAY, args: { amount: 1 } } }), '"args" fixes "amount"'],
  [agent({ t: { ...PAY, args: '${args}' } }), '"args" must be a map'],
  [agent({ t: { call: 'shop.pay', args: { a: '${input.a}' } } }), 'the tool needs "parameters"'],
  [agent({ t: { call: 'http.get' } }), 'needs "url"'],
  [agent({ t: { call: 'workflow.run', args: { name: 'ship' } } }), 'a tool names its workflow'],
  [agent({ t: { ...PAY, approval: { approver: 'a' } } }), 'unknown key "approver"'],
  [agent({ t: { ...PAY, approval: { approvers: [] } } }), '"approvers" must be'],
  [agent({ t: { ...PAY, args: { a: '${input.tenant}' } } }), 'the tool has no parameter "tenant"'],
  [agent({ t: { ...PAY, args: { a: '${input.amount}' } } }, { result: 'input' }), 'hides the variable "input"'],
  [agent({ t: { ...PAY, yield: '${output}' } }, { result: 'output' }), 'hides the variable "output"'],
  [agent({ t: {} }), 'needs "call" or "workflow"'],
  [agent({ 'a.b': PAY }), "a tool's name has"],
  [agent({}), '"tools" is empty'],
  [agent({ t: PAY }, {}, { prompt: '${secrets.KEY}' }), 'cannot hold a secret'],
  [agent({ t: PAY }, {}, { messages: [{ role: 'boss', content: '' }] }), '"messages" must be a list of maps'],
  [agent({ t: PAY }, { args: {} }), 'needs "prompt"'],
  [agent({ t: PAY }, { call: 'shop.pay' }), '"tools" goes with agent.run'],
  [agent(undefined, {}, { tools: {} }), 'it goes beside "call"'],
])('a file is refused (%#)', async (help, fault) => {
  const { faults } = await run(JSON.stringify(flow(help, { secrets: ['KEY'] })), ' [{name: t}]', FILES);
  expect(faults).toContain(fault);
});
