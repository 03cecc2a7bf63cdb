// Unfinished runs move to another file, from every kind of place.
import { describe, test } from 'vitest';
import { all, refusalOf, useOperating } from '../support/operating.js';
import { call } from '../support/replaying.js';
import { until } from '../support/until.js';

const wait = (name = 'go') => `{call: signal.wait, args: {name: ${name}}}`;
const HOLD = `hold: ${wait()}`;
const RETRY = 'retry: {attempts: 100, delay: 300ms, backoff: fixed}';
const file = (...steps) => `steps:\n${steps.map((step) => `  ${step}\n`).join('')}`;
const order = (word, more = '') => `${more}${file(HOLD, `done: {return: ${word}}`)}`;

const rig = useOperating({ order: order('old'), kid: order('kid') });

/** Starts a run from the text of a file, and gives what a case does with it. */
async function begin(id, source, { at = 'signal', broken = [] } = {}) {
  const { calls } = await rig.fail(id, source, broken, { wait: 0 });
  if (at) await rig.waits(id, at);
  const upgrade = (text, more) => rig.sdk.upgrade(id, { source: rig.fill(text), ...more });
  return {
    upgrade,
    calls,
    made: (key, count = 1) => until(() => rig.witness.count(`${id}-${key}`) >= count),
    refusal: (text) => refusalOf(upgrade(text)),
    finish: (name = 'go') => rig.sdk.signal(id, name).then(() => rig.sdk.result(id)),
  };
}

describe.concurrent('an upgrade', () => {
  test('gives a waiting run the steps ahead, repeats none behind, and outlasts a dry run', async ({ expect }) => {
    const run = await begin('plain', file(`a: ${call('a', 'result: a')}`, HOLD, 'done: {return: old}'));
    const { version } = await rig.sdk.get('plain');
    const source = `args: {id: {}, rate: {default: 2}}\n${file(
      `a: ${call('a2', 'result: a')}`,
      `early: ${call('early')}`,
      HOLD,
      `late: ${call('late')}`,
      'done: {return: "${[a.body, args.rate]}"}',
    )}`;
    const plan = await run.upgrade(source, { dryRun: true });
    expect(plan.notes).toEqual([expect.stringContaining('"rate"'), expect.stringContaining('"early"')]);
    expect(await rig.sdk.get('plain')).toMatchObject({ version, inputs: expect.not.objectContaining({ rate: 2 }) });
    expect(await run.upgrade(source, { idempotencyKey: 'once' })).toEqual(plan);
    expect(await run.upgrade(source, { idempotencyKey: 'once' })).toMatchObject({ from: version, to: plan.to });
    expect(await run.upgrade(source)).toMatchObject({ from: plan.to, to: plan.to });
    expect(await run.finish()).toEqual(['plain-a', 2]);
    expect(run.calls()).toEqual(['a', 'late']);
    expect(await rig.sdk.get('plain')).toMatchObject({ version: plan.to, inputs: { rate: 2 } });
    expect(await all(rig.sdk.audit({ action: 'upgrade', subject: 'plain' }))).toMatchObject([
      { details: { from: version, to: plan.to } },
    ]);
    expect(await run.refusal(source)).toMatch(/^409 It has ended/);
  });

  test('gives a call in its back-off new arguments, with the key and the draws that it had', async ({ expect }) => {
    const text = (key) =>
      file(
        `a: {call: http.post, args: {url: "@WITNESS@/\${args.id}-${key}", headers: {idempotency-key: "\${step.idempotencyKey}", authorization: "\${uuid.v4()}"}}, ${RETRY}}`,
      );
    const run = await begin('retry', text('old?status=429'), { at: 'back_off' });
    await run.upgrade(text('new'));
    await rig.sdk.result('retry');
    const [[{ idempotencyKey, authorization }], fresh] = ['old', 'new'].map((key) => rig.witness.of(`retry-${key}`));
    expect([idempotencyKey, authorization]).toEqual([expect.any(String), expect.any(String)]);
    expect(fresh).toMatchObject([{ idempotencyKey, authorization }]);
  });

  test('takes a call out of the line of a throttle that it drops', async ({ expect }) => {
    const text = (more) => file(`each: {parallel: {in: [1, 2], as: n, steps: {a: ${call('a${n}', more)}}}}`);
    const run = await begin('line', text('throttle: {key: line, rate: 1/h}'), { at: 'throttle' });
    await run.upgrade(text(''));
    await rig.sdk.result('line');
    expect(run.calls().sort()).toEqual(['a1', 'a2']);
  });

  test('leaves a running call to end, and is refused if it would change it', async ({ expect }) => {
    const text = (key, word) => file(`a: ${call(`${key}?hold=running`)}`, `done: {return: ${word}}`);
    const run = await begin('running', text('a', 'old'), { at: null });
    await run.made('a');
    expect(await run.refusal(text('b', 'new'))).toMatch(/"a" is running.*stepwell pause/);
    await run.upgrade(text('a', 'new'));
    rig.witness.open('running');
    expect([await rig.sdk.result('running'), run.calls()]).toEqual(['new', ['a']]);
  });

  test('reaches the items of nested fan-outs in a loop, and raises their limit', async ({ expect }) => {
    const text = (key, limit) =>
      file(
        `rounds: {for: {in: [x], as: r, steps: {outer: {parallel: {in: [1, 2], as: o, concurrencyLimit: ${limit}, steps: {
          inner: {parallel: {in: [1, 2], as: i, steps: {a: ${call('a${o}${i}')}, ${HOLD}, b: ${call(`${key}\${r}\${o}\${i}`)}}}}}}}}}}`,
      );
    const run = await begin('nested', text('old', 1));
    await Promise.all([run.made('a11'), run.made('a12')]);
    await run.upgrade(text('new', 2));
    await Promise.all([run.made('a21'), run.made('a22')]);
    for (const _ of [1, 2, 3]) await rig.sdk.signal('nested', 'go');
    await run.finish();
    expect(run.calls().sort().join(' ')).toBe('a11 a12 a21 a22 newx11 newx12 newx21 newx22');
  });

  test("gives a batch's call new arguments for the same items, also over rows", async ({ expect }) => {
    const text = (key, of = 'n.n') =>
      file(
        'write: {call: rows.write, args: {rows: [{n: 1}, {n: 2}, {n: 3}], name: some.jsonl}, result: table}',
        'read: {call: rows.read, args: {from: "${table}"}, result: some}',
        `each: {parallel: {in: "\${some}", as: n, steps: {put: ${call(`${key}\${json.encode(ns)}${key === 'old' ? '?status=429' : ''}`, `batch: {of: "\${${of}}", as: ns, size: 3}, ${RETRY}`)}}}}`,
      );
    const run = await begin('batch', text('old'), { at: null });
    await run.made('old[1,2,3]');
    expect(await run.refusal(text('new', 'n.n + 1'))).toMatch(/changes its "batch"/);
    await run.upgrade(text('new'));
    await rig.sdk.result('batch');
    expect(run.calls().filter((key) => key.startsWith('new'))).toEqual(['new[1,2,3]']);
  });

  test('waits anew for a renamed signal, and asks the new approvers', async ({ expect }) => {
    const text = (name, approvers) =>
      file(`hold: ${wait(name)}`, `ask: {call: human.approve, args: {message: Ship${approvers}}}`, 'done: {return: 1}');
    const run = await begin('waits', text('go', ', approvers: [nobody]'));
    await run.upgrade(text('paid', ', approvers: [nobody]'));
    await rig.sdk.signal('waits', 'paid');
    await rig.asked('waits');
    expect(await refusalOf(rig.sdk.approve('waits'))).toMatch(/^403/);
    await run.upgrade(text('paid', ''));
    await rig.asked('waits');
    await rig.sdk.approve('waits');
    expect(await rig.sdk.result('waits')).toBe(1);
  });

  test('holds inputs and unread signals to the new schemas', async ({ expect }) => {
    const text = (header) => `${header}\n${file(HOLD, `next: ${wait('early')}`, 'done: {return: "${args.to}"}')}`;
    const to = (more) => `args: {id: {}, to: {type: object, default: {}, properties: {city: {type: string${more}}}}}`;
    const run = await begin('schemas', text(to('')));
    await rig.sdk.signal('schemas', 'early', 1);
    expect(await run.refusal(text(`${to('')}\nsignals: {go: {}, early: {type: string}}`))).toMatch(/yet to read/);
    await run.upgrade(text(to(', default: Oslo')));
    expect(await run.finish()).toEqual({ city: 'Oslo' });
  });

  test('reaches the steps of a graph, and a step that a pause holds', async ({ expect }) => {
    const text = (word, more = '') => `name: graph
steps:
  - {id: ask, type: human_approval, human_approval: {message: Go}}
  - {id: say, type: shell, depends_on: [ask], shell: {command: printf ${word}}}${more}
outputs: {said: "\${say.output}"}`;
    const run = await begin('graph', text('old'), { at: 'approval' });
    expect(await run.refusal(text('old', '\n  - {id: more, type: shell, shell: {command: ls}}'))).toMatch(/graph/);
    await rig.sdk.pause('graph', { reason: 'To upgrade' });
    await rig.sdk.approve('graph');
    await run.upgrade(text('new'));
    await rig.sdk.unpause('graph');
    expect(await rig.sdk.result('graph')).toEqual({ said: 'new' });
  });

  test('follows a wait that is only renamed', async ({ expect }) => {
    const text = (name) =>
      file(`a: ${call('a')}`, `${name}: {call: signal.wait, args: {name: go}, timeout: 1h}`, `done: {return: ${name}}`);
    const run = await begin('renamed', text('hold'));
    expect(await run.refusal(text('stay').replace('name: go', 'name: other'))).toMatch(/no longer has/);
    await run.upgrade(text('stay'));
    expect(await rig.waits('renamed', 'signal')).toMatchObject({ step: 'stay' });
    expect([await run.finish(), run.calls()]).toEqual(['stay', ['a']]);
  });

  test('keeps a sleep and a child as they began, and a child has its own version', async ({ expect }) => {
    const text = (time, word) =>
      file(
        `both: {parallel: {branches: [{z: {call: sys.sleep, args: {seconds: ${time}}}}, {
          kid: {call: workflow.run, args: {name: kid}, result: got}, out: {return: "\${[got, '${word}']}"}}]}}`,
      );
    const run = await begin('family', text('1h', 'old'), { at: null });
    await Promise.all([rig.waits('family', 'timer'), until(async () => (await rig.children('family')).length > 0)]);
    expect((await run.upgrade(text('0', 'new'))).notes).toEqual([expect.stringMatching(/z" has begun/)]);
    const [{ id }] = await rig.children('family');
    await rig.waits(id, 'signal');
    await rig.sdk.upgrade(id, { source: order('mended') });
    await rig.sdk.signal(id, 'go');
    expect(await rig.sdk.result('family')).toEqual(['mended', 'new']);
  });

  test('mends the "finally" of a run that is being cancelled, under its lock', async ({ expect }) => {
    const text = (key) =>
      file(`work: {try: {steps: {${HOLD}}}, finally: {steps: {undo: ${call(key, RETRY)}}}, lock: undoing}`);
    const run = await begin('undo', text('old?status=429'));
    await rig.sdk.cancel('undo');
    await run.made('old');
    await run.upgrade(text('new'));
    expect([(await rig.ended('undo')).status, run.calls().at(-1)]).toEqual(['cancelled', 'new']);
  });

  test('starts a changed timeout afresh', async ({ expect }) => {
    const nap = file('nap: {call: sys.sleep, args: {seconds: 1h}}');
    const whole = await begin('clock', `timeout-minutes: 120\n${nap}`, { at: 'timer' });
    await whole.upgrade(`timeout-minutes: 0.001\n${nap}`);
    expect((await rig.ended('clock')).error).toMatchObject({ code: 'timeout' });
    const text = (timeout) => file(`block: {steps: {${HOLD}}, timeout: ${timeout}}`);
    await (await begin('step-clock', text('2h'))).upgrade(text('50ms'));
    expect((await rig.ended('step-clock')).error).toMatchObject({ code: 'timeout', step: 'block' });
  });

  test('moves a queued run between slots, and out of them', async ({ expect }) => {
    const text = (limit, word = 'old') =>
      order(word, `name: slotted\n${limit ? `concurrency: {limit: ${limit}}\n` : ''}`);
    const first = await begin('slot-1', text(1));
    const [second, third] = [
      await begin('slot-2', text(1), { at: 'slot' }),
      await begin('slot-3', text(1), { at: 'slot' }),
    ];
    await third.upgrade(`args: {id: {}, word: {default: free}}\n${text(0, '"${args.word}"')}`);
    expect(await third.finish()).toBe('free');
    await first.upgrade(text(0));
    await rig.waits('slot-2', 'signal');
    await first.upgrade(text(1, 'new').replace('  done', `  a: ${call('a')}\n  done`));
    await rig.sdk.signal('slot-1', 'go');
    await rig.waits('slot-1', 'slot');
    expect([await second.finish(), await rig.sdk.result('slot-1')]).toEqual(['old', 'new']);
  });

  const [A, B] = [`a: ${call('a')}`, `b: ${call('b')}`];
  const fork = (more, steps = HOLD) => `each: {parallel: {in: [1], as: n, ${more} steps: {${steps}}}}`;
  const branches = (...names) =>
    `both: {parallel: {branches: [${names.map((name) => `{${HOLD}, a: ${call(name)}}`)}]}}`;
  const cases = (...tests) =>
    `pick: {switch: [${tests.map((test) => `{condition: "\${${test}}", steps: {${HOLD}}}`)}]}`;
  const X = 'x: {assign: {x: [1]}}';
  const both = (first, more = '') => `both: {parallel: {${more} branches: [{${first}}, {${HOLD}}]}}`;
  const items = (steps, name = 'each') => `${name}: {parallel: {in: [1, 2], as: n, steps: {${steps}}}}`;
  const loop = (steps) => `loop: {for: {in: [1, 2], as: n, steps: {${steps}}}}`;
  const LOG = 'log: {assign: {z: 1}}';
  const ASK = 'ask: {call: human.approve, args: {message: Pay}}';
  const SECOND = `second: {switch: [{condition: "\${n == 2}", steps: {${HOLD}}}]}`;
  const [OUT, SH] = ['none: {assign: {out: null}}', 'sh: {run: echo hi, result: out}'];
  const END = 'done: {assign: {z: 2}}';
  const holdThen = (next) => `hold: {call: signal.wait, args: {name: go}, next: ${next}}`;
  const STRAIGHT = [LOG, A, HOLD, END];
  const JUMPING = ['log: {assign: {z: 1}, next: hold}', `a: ${call('a', 'next: done')}`, holdThen('a'), END];
  const REFUSALS = {
    'a step that leaves a finished branch': [[both(`${LOG}, ${A}`)], [both(LOG), A], /"both.0.a".*run again/],
    'a step that enters a finished branch': [[both(LOG), A], [both(`${LOG}, ${A}`)], /"both.0.a".*never run/],
    'an approval that enters one': [[both(LOG), ASK, A], [both(`${LOG}, ${ASK}`), A], /"ask".*never run/],
    'a fan-out that is split': [[items(`${SECOND}, ${A}`)], [items(SECOND), items(A, 'more')], /"each.a".*run again/],
    'fan-outs that are merged': [[items(SECOND), items(A, 'more')], [items(`${SECOND}, ${A}`)], /"more.a".*never run/],
    'a step that leaves a loop': [[loop(`${SECOND}, ${A}`)], [loop(SECOND), A], /"loop.a".*run again/],
    'a done step that enters a loop': [[A, loop(HOLD)], [loop(`${A}, ${HOLD}`)], /inside "loop".*run again/],
    'a step that enters another case': [
      [cases('1 > 0'), A],
      [cases('1 > 0').replace(/]}$/, `, {condition: "\${true}", steps: {${A}}}]}`)],
      /"a".*never run/,
    ],
    'a jump back to a done step': [STRAIGHT, JUMPING, /"a", which this file moves onto the way.*run again/],
    'the same in a fan-out': [[fork('', STRAIGHT.join())], [fork('', JUMPING.join())], /"each.a".*run again/],
    'a jump that is dropped': [
      ['log: {assign: {z: 1}, next: a}', holdThen('done'), `a: ${call('a', 'next: hold')}`, END],
      [LOG, HOLD, A, END],
      /"a".*run again/,
    ],
    'a jump past a step': [[HOLD, A, END], [holdThen('done'), A, END], /"a".*never run/],
    'other jumps on a cycle': [[A, B, holdThen('a')], [A, B, holdThen('b')], /changes the jumps/],
    'steps that swap their calls': [
      [A, HOLD, B],
      [`a: ${call('b')}`, HOLD, `b: ${call('a')}`],
      /call of "a", which this file gives to "b".*run again/,
    ],
    'a call that a done step takes over': [[A, HOLD, B], [`a: ${call('b')}`, HOLD], /call of "b".*never run/],
    "a finished branch's new variable": [
      [X, both(LOG, 'shared: [x],'), 'r: {return: "${x}"}'],
      [X, both(`${LOG}, n: {assign: {x: 5}}`, 'shared: [x],'), 'r: {return: "${x}"}'],
      /"x" from its step "both.0.n"/,
    ],
    "a finished branch's output": [
      [OUT, both(SH, 'shared: [out],')],
      [OUT, both(SH, 'shared: [out],'), 'r: {return: "${out}"}'],
      /"both.0.sh" printed/,
    ],
    "an earlier round's output": [
      [OUT, loop(`${SECOND}, ${SH}`)],
      [OUT, loop(`${SECOND}, r: {switch: [{condition: "\${n == 2}", return: "\${out}"}]}, ${SH}`)],
      /"loop.sh" printed/,
    ],
    'a result that moves to another step': [
      [`a: ${call('a', 'result: r')}`, B, HOLD, 'r: {return: "${r.body}"}'],
      [A, `b: ${call('b', 'result: r')}`, HOLD, 'r: {return: "${r.body}"}'],
      /"r" from its step "b"/,
    ],
    'a missing step': [[HOLD], [A], /"hold", which this file no longer has/],
    'a done step that moves ahead': [[A, HOLD], [HOLD, A], /"a", which this file moves after "hold"/],
    'the same under a new name': [[A, HOLD], [HOLD, B], /lacks the step "a".*"b".*run again/],
    'a step that moves behind': [[HOLD, A], [A, HOLD], /would never run/],
    'another action at a wait': [[HOLD], [`hold: ${call('a')}`], /waits in signal.wait/],
    "a new step's variable": [[HOLD], [X, HOLD, 'r: {return: "${x}"}'], /variable "x" from its step "x"/],
    'a variable that a new step changes': [
      [X, HOLD],
      [X, 'y: {assign: {x: 2}}', HOLD, 'r: {return: "${x}"}'],
      /"x" from its step "y"/,
    ],
    'a result that was not kept': [
      [A, HOLD],
      [`a: ${call('a', 'result: a')}`, HOLD, 'r: {return: "${a}"}'],
      /variable "a"/,
    ],
    'a variable that was dropped as unread': [
      [X, 'p: {assign: {y: "${array.push(x, 2)}"}}', HOLD],
      [X, 'p: {assign: {y: "${array.push(x, 2)}"}}', HOLD, 'r: {return: "${y}"}'],
      /variable "y"/,
    ],
    'output that was not kept': [
      ['sh: {run: echo 1, result: out}', HOLD],
      ['sh: {run: echo 1, result: out}', HOLD, 'r: {return: "${out.stdout}"}'],
      /what the step "sh" printed/,
    ],
    "an item's new name": [
      [fork('')],
      [fork('', `${HOLD}, b: ${call('${m}')}`).replace('as: n', 'as: m')],
      /variable "m"/,
    ],
    'a variable that is now shared': [[X, fork('')], [X, fork('shared: [x],')], /"shared"/],
    'branches in another order': [[branches('p', 'q')], [branches('q', 'p')], /its branches/],
    'a case that has another number': [[cases('1 > 0')], [cases('1 > 2', '1 > 0')], /order of its cases/],
    'a new lock': [[fork('')], [fork('').replace(/}$/, ', lock: k}')], /lock/],
    'a new required input': [[HOLD], [HOLD], /input "who" is required/, 'args: {who: {required: true}}\n'],
  };
  test.for(Object.entries(REFUSALS))(
    'is refused for %s',
    async ([name, [old, now, reason, header = '']], { expect }) => {
      const id = name.replace(/\W/g, '-');
      const run = await begin(id, file(...old));
      // The branch or the item that does not wait has to end first.
      if (/^(both: .*log|both: .*sh:|each: .*second)/m.test(old.join('\n')))
        await until(async () => (await rig.why(id)).reasons.every(({ kind }) => kind === 'signal'));
      const { version } = await rig.sdk.get(id);
      expect(await run.refusal(header + file(...now))).toMatch(new RegExp(`^409 .*${reason.source}`));
      expect(await rig.sdk.cancel(id)).toMatchObject({ version });
    },
  );

  const SLOW_RETRY = 'timeout: 300ms, retry: {attempts: 5, delay: 1h}';
  test('is refused where a call that timed out would change, or may not be repeated', async ({ expect }) => {
    const text = (key, more) => file(`a: ${call(`${key}?hold=doubt`, more)}`);
    const run = await begin('doubt', text('old', SLOW_RETRY), { at: 'back_off' });
    expect(await run.refusal(text('new', SLOW_RETRY))).toMatch(/may have had its effect.*same idempotency key/);
    expect(await run.refusal(text('old', ''))).toMatch(/may have had its effect.*already scheduled/);
    await rig.sdk.cancel('doubt');
  });

  test("is refused where a call would change after a server's error", async ({ expect }) => {
    const text = (key) => file(`a: ${call(key, 'retry: {attempts: 5, delay: 1h}')}`);
    const run = await begin('gateway', text('old'), { at: 'back_off', broken: ['old'] });
    expect(await run.refusal(text('new'))).toMatch(/may have had its effect/);
    await rig.sdk.cancel('gateway');
  });

  test('is refused where a batch that timed out would change', async ({ expect }) => {
    const more = `batch: {of: "\${n}", as: ns, size: 2}, ${SLOW_RETRY}`;
    const text = (key) => file(items(`put: ${call(`${key}\${json.encode(ns)}?hold=doubt`, more)}`));
    const run = await begin('batch-doubt', text('old'), { at: 'back_off' });
    expect(await run.refusal(text('new'))).toMatch(/may have had its effect.*same idempotency key/);
    await rig.sdk.cancel('batch-doubt');
  });

  test('is refused where a batch that got a server error would change', async ({ expect }) => {
    const more = 'batch: {of: "${n}", as: ns, size: 2}, retry: {attempts: 5, delay: 1h}';
    const text = (key) => file(items(`put: ${call(`${key}\${json.encode(ns)}?status=503`, more)}`));
    const run = await begin('batch-gateway', text('old'), { at: 'back_off' });
    expect(await run.refusal(text('new'))).toMatch(/may have had its effect.*same idempotency key/);
    await rig.sdk.cancel('batch-gateway');
  });

  test('is refused where the variables of a changed call have moved on', async ({ expect }) => {
    const text = (key) =>
      file(
        'x: {assign: {x: 1}}',
        `both: {parallel: {shared: [x], branches: [{a: ${call(`${key}\${x}`, RETRY)}}, {x: {assign: {x: 2}}}]}}`,
      );
    const run = await begin('moved', text('old'), { at: 'back_off', broken: ['old1'] });
    expect(await run.refusal(text('new'))).toMatch(/variables that they read have changed/);
    await rig.sdk.cancel('moved');
  });

  test('is refused where it would ask for the remaining pages in another way', async ({ expect }) => {
    const text = (key) =>
      file(`list: ${call(`${key}\${page.number}?hold=pages`, `pages: {rows: "\${body}"}, ${RETRY}`)}`);
    const run = await begin('pages', text('p'), { at: null, broken: ['p2'] });
    await run.made('p1');
    rig.witness.of('pages-p1')[0].answer('[1]');
    await run.made('p2');
    expect(await run.refusal(text('q'))).toMatch(/has fetched some of its pages/);
    await rig.sdk.cancel('pages');
  });

  const chain = (key, word) =>
    file(
      `get: {parallel: {in: [a, b], as: n, onError: ignore, result: got, steps: {one: ${call('get${n}')}}}}`,
      `put: {parallel: {in: "\${list.filter(got, (one) => one != null)}", as: one, key: "\${one.body}", steps: {one: ${call(`${key}\${one.body}`)}}}}`,
      HOLD,
      `done: {return: ${word}}`,
    );

  test('leaves a later onward replay exact, or has it refused', async ({ expect }) => {
    for (const [id, key] of [
      ['same', 'put'],
      ['reworded', 'send'],
    ]) {
      const run = await begin(id, chain('put', 'old'), { broken: ['getb'] });
      await run.upgrade(chain(key, 'new'));
      await run.finish();
      rig.witness.broken.delete(`${id}-getb`);
      const before = run.calls().length;
      if (key === 'send') expect(await rig.refusal(id, { onward: true })).toMatch(/upgraded after.*"put\/one"/);
      else expect(await rig.replay(id, { onward: true })).toMatchObject({ output: 'new' });
      expect(run.calls().slice(before)).toEqual(key === 'send' ? [] : ['getb', 'putsame-getb']);
    }
  });

  test('keeps an onward replay from repeating a call that some items made under its old name', async ({ expect }) => {
    const text = (name) =>
      file(
        `get: {parallel: {in: [a, b, c], as: n, concurrencyLimit: 1, onError: ignore, result: got, steps: {${name}: ${call('get${n}')}, ${HOLD}}}}`,
        'done: {return: "${got}"}',
      );
    const run = await begin('old-name', text('one'), { broken: ['getb'] });
    await run.upgrade(text('two'));
    await rig.sdk.signal('old-name', 'go');
    await run.finish();
    expect(await rig.refusal('old-name', { onward: true })).toMatch(/upgraded after.*"get\/two"/);
    expect(run.calls()).toEqual(['geta', 'getb', 'getc']);
  });

  test('waits for an onward pass to get past its journal', async ({ expect }) => {
    const text = (word) =>
      file(
        `get: {parallel: {in: [a, b], as: n, onError: ignore, result: got, steps: {one: ${call('get${n}')}}}}`,
        "first: {call: signal.wait, args: {name: \"${got[1] ? 'second' : 'go'}\"}}",
        A,
        "last: {call: signal.wait, args: {name: \"${got[1] ? 'third' : 'go'}\"}}",
        `done: {return: ${word}}`,
      );
    const run = await begin('pass', text('old'), { broken: ['getb'] });
    await rig.sdk.signal('pass', 'go');
    await run.finish();
    rig.witness.broken.delete('pass-getb');
    await rig.sdk.replay('pass', { onward: true });
    await rig.waits('pass', 'signal');
    expect(await run.refusal(text('new'))).toMatch(/An onward replay has yet/);
    await rig.sdk.signal('pass', 'second');
    await until(async () => (await rig.waits('pass', 'signal')).step === 'last');
    await run.upgrade(text('new'));
    expect([await run.finish('third'), run.calls().sort()]).toEqual(['new', ['a', 'geta', 'getb', 'getb']]);
  });
});

test('a filter moves the runs of old versions, with a report for each, and a crash undoes none', async ({ expect }) => {
  const { sdk, site } = rig;
  await sdk.startMany('order', [{ id: 'o1' }, { id: 'o2' }]);
  await begin('o3', `name: order\n${file(`gone: ${wait()}`)}`);
  site.write({ 'workflows/order.yaml': order('new') });
  await until(async () => (await sdk.call('versions.list', { workflow: 'order' })).data.every((one) => !one.isCurrent));
  await sdk.start('order', {}, { id: 'o4' });
  for (const id of ['o1', 'o2']) await rig.waits(id, 'signal');

  const dry = await site.cli('upgrade', '--workflow', 'order', '--dry-run', '--json');
  expect([
    dry.exitCode,
    JSON.parse(dry.stdout)
      .map(({ run, error }) => `${run} ${error !== null}`)
      .sort(),
  ]).toEqual([1, ['o1 false', 'o2 false', 'o3 true']]);
  expect(await sdk.upgradeAll({ workflow: 'order' })).toMatchObject({
    count: 3,
    bulk: null,
    notes: [expect.stringMatching(/current version.*1/)],
  });
  const { bulk } = await sdk.upgradeAll({ workflow: 'order' }, { confirm: true });
  expect((await sdk.waitForBulk(bulk.id)).outcomes).toMatchObject({ done: 2, refused: 1 });
  expect(await all(sdk.bulkEntries(bulk.id, { outcome: 'refused' }))).toMatchObject([
    { run: 'o3', message: expect.stringContaining('"gone"') },
  ]);
  expect((await site.cli('versions', '--workflow', 'order')).stdout).toMatch(
    /order +\w{12} +current +3 .*\norder +\w{12} +old +1 /,
  );

  await rig.restart();
  await rig.sdk.signal('o1', 'go');
  expect(await rig.sdk.result('o1')).toBe('new');
});
