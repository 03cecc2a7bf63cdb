// A replay runs only what its plan names, and what it has begun survives its own failure.
import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { each, fanOut, fetch, GOOD, JOINED, when } from './shapes.js';

describe('a replay', () => {
  const rig = useReplaying('embedded', {
    lossy: `steps: {each: ${fanOut('[x, y]', `put: ${call('put${n}')}`, 'onError: ignore, result: all, yield: "${n}"')}, end: {return: "\${all}"}}`,
  });
  const { fail, onward, replay, plan, refusal, items, ok, asked } = rig;
  const ended = (id) => ok(`runs/${id}?wait=80`);

  const PROVOKED = `t: {try: {steps: {check: {switch: [{condition: "\${good.length > 2}", raise: many}]}}}, except: ${call('refund')}}`;
  const CUT_SHORT = `each: ${each('[x, y]', 'm', `pay: ${call('pay${m}')}, stop: {switch: [{condition: "\${good.length < 3}", return: few}]}`)}`;
  const NUMBERED = fanOut(
    '[a, b, c]',
    `get: ${call('get${n}')}, inc: {assign: {no: "\${no + 1}"}}, put: ${call('invoice${no}${n}')}`,
    'onError: ignore, concurrencyLimit: 1, shared: [no]',
  );
  test.for([
    ['a handler that mended data sets off', 'handler', `${fetch()}, ${PROVOKED}`, ['getb', 'refund']],
    ['the rounds that a return cut off', 'returned', `${fetch()}, ${CUT_SHORT}`, ['getb', 'payy']],
    [
      'items that read what they share',
      'shared',
      `zero: {assign: {no: 0}}, each: ${NUMBERED}`,
      ['getb', 'invoice2b', 'invoice3c'],
    ],
  ])('needs a choice for %s', async ([, id, steps, calls], { expect }) => {
    const { mend, since } = await fail(id, `steps: {${steps}}`, ['getb']);
    mend();
    expect([await refusal(id), since()]).toEqual([expect.stringContaining('needs a choice'), []]);
    await replay(id, { onward: true });
    expect(since()).toEqual(calls);
  });

  test('of one item names the failed step of the run that its pass comes to', async ({ expect }) => {
    const source = `steps: {${fetch()}, ship: ${call(`ship${JOINED}`)}, mail: ${call('mail')}}`;
    const { since, mend } = await fail('reached', source, ['getb', 'shipac']);
    mend();
    const { id, runs } = await plan('reached', { items: ['b'] });
    await replay('reached', { items: ['b'], plan: id });
    expect([runs[0].afterwards, since()]).toEqual([
      ['ship', 'mail'],
      ['getb', 'mail', 'shipabc'],
    ]);
  });

  test('of the items alone leaves a failed guard as it was', async ({ expect }) => {
    const guard = 'guard: {switch: [{condition: "${good.length < 3}", raise: "only ${good.length}"}]}';
    const steps = `get: ${call('get${n}')}, add: {assign: {_: "\${array.push(good, n)}"}}`;
    const source = `steps: {none: {assign: {good: []}}, e: ${fanOut('[a, b, c]', steps, 'onError: ignore, shared: [good]')}, ${guard}}`;
    const { after } = await onward('guard', source, ['getb'], { itemsOnly: true });
    expect([after.error.message, (await replay('guard')).status]).toEqual(['only 2', 'completed']);
  });

  test('of the items alone says what a handler has set, and the next takes that back', async ({ expect }) => {
    const last = `t: {try: ${call('last')}, finally: {assign: {count: "\${count + 1}"}}}`;
    const source = `steps: {zero: {assign: {count: 0}}, e: ${fanOut('[b]', `get: ${call('get${n}')}`)}, ${last}, end: {return: "\${count}"}}`;
    const { mend, since } = await fail('altered', source, ['getb', 'last']);
    mend();
    expect((await plan('altered', { itemsOnly: true })).leftBehind).toEqual([
      expect.stringContaining('what a handler in t set'),
    ]);
    await replay('altered', { itemsOnly: true });
    expect([(await replay('altered')).output, since()]).toEqual([1, ['getb', 'last']]);
  });

  test('carries on the items that join a pass which had failed on its way', async ({ expect }) => {
    const second = fanOut(
      '[x, y]',
      `get: ${call('other${n}')}`,
      'key: "${n}", onError: ignore, result: more, yield: "${n}"',
    );
    const source = `steps: {${fetch()}, sum: ${call(`sum${JOINED}`)}, second: ${second}, load: ${call('load${more[0]}${more[1]}')}}`;
    const { since, mend } = await fail('joined', source, ['getb', 'othery', 'sumabc']);
    mend('getb');
    expect((await replay('joined', { items: ['b'], onward: true })).status).toBe('failed');
    mend();
    since();
    await replay('joined', { onward: true });
    expect(since()).toEqual(['loadxy', 'othery', 'sumabc']);
  });

  test('comes to a child with dead items behind a pass that had failed', async ({ expect }) => {
    const source = `steps: {${fetch()}, sum: ${call(`sum${JOINED}`)}, kid: ${child('lossy', '', 'result: r')}, end: {return: "\${r}"}}`;
    const { since, mend } = await fail('behind', source, ['getb', 'puty', 'sumabc']);
    mend('getb', 'puty');
    expect((await replay('behind', { onward: true })).status).toBe('failed');
    mend();
    since();
    const after = await replay('behind', { onward: true });
    expect([after.output, since()]).toEqual([
      ['x', 'y'],
      ['puty', 'sumabc'],
    ]);
  });

  test('goes on with a pass that was cancelled', async ({ expect }) => {
    const source = `steps: {${fetch()}, save: ${fanOut(GOOD, `w: ${when("n == 'b'", 'wait: {call: signal.wait, args: {name: go}}')}, put: ${call('put${n}')}`, 'key: "${n}", concurrencyLimit: 1')}, sum: ${call(`sum${JOINED}`)}, end: {return: ${GOOD}}}`;
    const { since, mend } = await fail('cancelled', source, ['getb']);
    mend();
    await ok('runs/cancelled/replay?wait=1', { onward: true });
    await ok('runs/cancelled/cancel', {});
    await ended('cancelled');
    await ok('runs/cancelled/replay', {});
    await ok('runs/cancelled/signals/go', {});
    expect([(await ended('cancelled')).output, since()]).toEqual([
      ['a', 'b', 'c'],
      ['getb', 'putb', 'sumabc'],
    ]);
  });

  test('runs a given-up outer item that is named after a pass', async ({ expect }) => {
    const inner = fanOut('[x]', `get: ${call('get${o}')}`, 'onError: continue');
    const source = `steps: {e: {parallel: {in: [a, b], as: o, key: "\${o}", onError: ignore, result: all, yield: "\${o}", steps: {in: ${inner}}}}, end: {return: "\${all}"}}`;
    const { since, mend } = await fail('outer', source, ['geta', 'getb']);
    mend();
    await ok('runs/outer/items/recover', { action: 'dead-letter', items: ['a'], reason: 'gone' });
    expect([(await replay('outer')).output, since()]).toEqual([[null, 'b'], ['getb']]);
    expect([(await replay('outer', { items: ['a'] })).output, since()]).toEqual([['a', 'b'], ['geta']]);
  });

  test('does not repeat a handler that sends its error', async ({ expect }) => {
    const put = `t: {try: ${call('put${n}?status=400')}, except: {as: error, steps: {tell: {call: http.post, args: {url: "@WITNESS@/\${args.id}-tell\${n}", body: {e: "\${error}"}}}}}}`;
    const source = `steps: {${fetch()}, save: ${fanOut(GOOD, put)}}`;
    expect((await onward('told', source)).fresh).toEqual(['getb', 'putb', 'tellb']);
  });

  test('goes through a retried block and a lock again', async ({ expect }) => {
    const inner = fanOut(
      GOOD,
      `put: ${call('put${n}?fails=1')}, ok: {lock: k, steps: {x: ${call('x${n}')}}}`,
      'key: "${n}", onError: continue',
    );
    const source = `steps: {${fetch()}, block: {retry: {attempts: 3, delay: 10ms}, steps: {one: ${call('one')}, save: ${inner}}}}`;
    const { fresh, after } = await onward('retried', source);
    expect([after.status, fresh, await items('retried', 'state=dead')]).toEqual([
      'completed',
      ['getb', 'putb', 'putb', 'xb'],
      [],
    ]);
  });

  test.for([
    ['plain', 'onError: continue'],
    ['pass', 'onError: ignore'],
  ])('corrects an item that failed at its yield, %s', async ([id, more], { expect }) => {
    const source = `steps: {e: ${fanOut('[{v: 1}, null]', `get: ${call('get')}`, `${more}, result: all, yield: "\${n.v + 1}"`)}, end: {return: "\${all}"}}`;
    await fail(`yield${id}`, source, []);
    const after = await replay(`yield${id}`, { items: ['1'], set: { n: { v: 5 } } });
    expect([after.status, after.output]).toEqual(['completed', [2, 6]]);
  });

  test.for([
    ['plain', 'onError: continue'],
    ['pass', 'onError: ignore'],
  ])('corrects an item inside its assign, %s', async ([id, more], { expect }) => {
    const source = `steps: {e: ${fanOut('[{v: 1}, null]', 'calc: {assign: {row: "${n}", w: "${row.v + 1}"}}', `${more}, result: all, yield: "\${w}"`)}, end: {return: "\${all}"}}`;
    await fail(`assign${id}`, source, []);
    const after = await replay(`assign${id}`, { items: ['1'], set: { row: { v: 5 } } });
    expect([after.status, after.output]).toEqual(['completed', [2, 6]]);
  });

  test('of a failed finally gives the output that was waiting for it', async ({ expect }) => {
    const source = `steps: {t: {try: {return: 7}, finally: ${call('tidy')}}}`;
    expect((await onward('tidy', source, ['tidy'], {})).after.output).toBe(7);
  });

  test('names an effect that finished items of the failed fan-out passed by', async ({ expect }) => {
    const steps = `if: ${when('good.length == 3', `bonus: ${call('bonus${n}')}`)}, ship: ${call('ship${n}')}`;
    const source = `steps: {${fetch()}, second: ${fanOut('[x, y]', steps, 'key: "${n}", onError: continue')}}`;
    const { mend } = await fail('passed', source, ['getb', 'shipy']);
    mend();
    const planned = await plan('passed');
    expect(planned.runs[0].later).toEqual(['second/if/0/bonus']);
  });

  test('needs no choice for the step that a jump leads to', async ({ expect }) => {
    const source = `steps: {${fetch()}, note: {assign: {said: none}}, check: {switch: [{condition: "\${good.length == 0}", next: done}]},
      word: {assign: {said: some}}, done: ${call('done')}, end: {return: "\${said}"}}`;
    const { mend } = await fail('jump', source, ['getb']);
    mend();
    expect((await plan('jump')).obstacle).toBe(null);
  });

  test('needs no choice for an unrelated step of the same try', async ({ expect }) => {
    const source = `steps: {t: {try: {steps: {${fetch()}, tell: ${each('[x, y]', 'm', `ping: ${call('ping${m}')}`)}}}, except: ${call('alarm')}}, end: {return: ${GOOD}}}`;
    const { mend } = await fail('tried', source, ['getb']);
    mend();
    expect((await plan('tried')).obstacle).toBe(null);
  });

  test('needs no choice for a cap on a shared count', async ({ expect }) => {
    const steps = `get: ${call('get${n}')}, inc: {assign: {count: "\${count + 1}"}}, cap: {switch: [{condition: "\${count > 99}", raise: many}]}`;
    const source = `steps: {zero: {assign: {count: 0}}, e: ${fanOut('[a, b]', steps, 'onError: ignore, shared: [count]')}, end: {return: "\${count}"}}`;
    const { mend } = await fail('cap', source, ['getb']);
    mend();
    expect((await plan('cap')).obstacle).toBe(null);
  });

  test('needs a choice for a step that a switch with its own next had passed by', async ({ expect }) => {
    const source = `steps: {${fetch()}, check: {switch: [{condition: "\${good.length == 3}", next: publish}], next: done},
      publish: ${call('publish')}, done: {return: 1}}`;
    const { mend, since } = await fail('jumpa', source, ['getb']);
    mend();
    expect([await refusal('jumpa'), since()]).toEqual([expect.stringContaining('publish'), []]);
  });

  test('follows what such a step assigns', async ({ expect }) => {
    const source = `steps: {${fetch()}, init: {assign: {status: partial}}, check: {switch: [{condition: "\${good.length == 3}", next: full}], next: report},
      full: {assign: {status: complete}}, report: ${call('report${status}')}}`;
    expect((await onward('jumpb', source)).fresh).toEqual(['getb', 'reportcomplete']);
  });

  test('refuses a file that lacks the step of an earlier rewind', async ({ expect }) => {
    const steps = (name) => `${name}: {assign: {v: "\${n}"}}, get: ${call('get${v}')}`;
    const file = (name) => `steps: {e: ${fanOut('[a, b]', steps(name))}}`;
    const { mend } = await fail('pinned', file('prep'), ['geta', 'getb']);
    mend();
    await replay('pinned', { items: ['a'], rewind: 'prep' });
    expect(await refusal('pinned', { source: rig.fill(file('prepare')) })).toContain(
      'at "e/prep", so this file has to keep',
    );
  });

  const ASK = 'ask: {call: human.approve, args: {message: Pay?}}';
  const pay = (list, more) => `pay: ${fanOut(list, `if: ${when('n', `pay: ${call('pay${n}')}`)}`, more)}`;
  test.for([
    [
      'after it failed',
      'later',
      `e: ${fanOut('[5]', `get: ${call('get${n}')}`, 'onError: ignore, result: got, yield: "${n}"')}, ${ASK}, ${pay('"${got}"', 'onError: stop')}`,
    ],
    [
      'under another name',
      'renamed',
      `review: ${fanOut('[5]', ASK, 'key: "order-${n}"')}, ${pay('[5]', 'onError: continue')}`,
    ],
  ])('that corrects an item asks again for an approval that was given %s', async ([, id, steps], { expect }) => {
    const { since } = await fail(id, `steps: {${steps}}`, ['get5', 'pay5'], { wait: 0 });
    await asked(id);
    await ok(`runs/${id}/approve`, {});
    await ended(id);
    since();
    await ok(`runs/${id}/replay`, { items: ['0'], set: { n: 9000 }, onward: true });
    expect([(await asked(id)).subject, since()]).toEqual([expect.stringContaining('n from 5 to 9000'), []]);
    await ok(`runs/${id}/approve`, {});
    await ended(id);
    expect(since()).toContain('pay9000');
  });
});
