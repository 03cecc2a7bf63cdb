// Mended rows move the work of later loops and fan-outs, and each call is still told from its neighbours.
import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { each, fanOut, fetch, GOOD, when } from './shapes.js';

describe('an onward pass', () => {
  const { fail, replay, refusal, ok, asked } = useReplaying('embedded', {
    order: `steps: {charge: ${call('charge${args.n}')}, end: {return: "\${args.n}"}}`,
    rows: `steps: {each: ${each('"${args.rows}"', 'r', `put: ${call('put${r}')}`)}}`,
    wide: `steps: {each: ${fanOut('"${args.rows}"', `put: ${call('put${n}')}`, 'onError: continue')}}`,
  });
  const ended = (id) => ok(`runs/${id}?wait=80`);
  const onward = async (id, source, broken = ['getb'], body = { onward: true }) => {
    const { since, mend } = await fail(id, source, broken);
    mend();
    const after = await replay(id, body);
    return { fresh: since(), after };
  };

  test('runs a round that a condition had passed over', async ({ expect }) => {
    const source = `steps: {${fetch()}, each: ${each('[a, b, c]', 'm', `if: ${when('list.contains(good, m)', `pay: ${call('pay${m}')}`)}`)}}`;
    expect((await onward('filter', source)).fresh).toEqual(['getb', 'payb']);
  });

  test("does not take one round's approval for another", async ({ expect }) => {
    const body = `ask: {call: human.approve, args: {message: "pay \${m}?"}}, pay: ${call('pay${m}?v=${got[i]}')}`;
    const source = `steps: {${fetch()}, each: {for: {in: [a, b, c], as: m, index: i, steps: {if: ${when('got[i]', body)}}}}}`;
    const { since, mend } = await fail('approved', source, ['getb'], { wait: 0 });
    for (const m of ['a', 'c']) {
      await expect.poll(async () => (await asked('approved')).subject, { timeout: 9000 }).toBe(`pay ${m}?`);
      await ok('runs/approved/approve', {});
    }
    await ended('approved');
    since();
    mend();
    await ok('runs/approved/replay', { onward: true });
    expect([(await asked('approved')).subject, since()]).toEqual(['pay b?', ['getb']]);
  });

  test('tells the pages of a loop that is made with next apart', async ({ expect }) => {
    const source = `steps: {zero: {assign: {page: 0, pages: [[b], [c, d]]}}, ${fetch('"${pages[page]}"')},
      save: ${fanOut(GOOD, `put: ${call('put${n}')}`)}, inc: {assign: {page: "\${page + 1}"}},
      more: {switch: [{condition: "\${page < 2}", next: fetch}]}}`;
    expect((await onward('pages', source)).fresh).toEqual(['getb', 'putb']);
  });

  test('gives a late page random values of its own', async ({ expect }) => {
    const source = `steps: {zero: {assign: {page: 0, pages: [[b], [c]]}}, ${fetch('"${pages[page]}"')},
      save: ${each(GOOD, 'm', `order: ${child('order', 'n: "${m}"')}`)},
      if: ${when('good.length > 0', `id: {assign: {batch: "\${uuid.v4()}"}}, put: ${call('batch${good[0]}?id=${batch}')}`)},
      inc: {assign: {page: "\${page + 1}"}}, more: {switch: [{condition: "\${page < 2}", next: fetch}]}}`;
    expect((await onward('batches', source)).fresh).toEqual(['batchb', 'chargeb', 'getb']);
  });

  test('leaves a finished page the random values that it had', async ({ expect }) => {
    const source = `steps: {zero: {assign: {page: 0, pages: [[b], [c]], ids: []}}, ${fetch('"${pages[page]}"')},
      if: ${when('good.length > 0', `id: {assign: {_: "\${array.push(ids, uuid.v4())}"}}`)},
      inc: {assign: {page: "\${page + 1}"}}, more: {switch: [{condition: "\${page < 2}", next: fetch}]}, end: {return: "\${ids}"}}`;
    const { run, mend } = await fail('ids', source, ['getb']);
    mend();
    expect((await replay('ids')).output.indexOf(run.output[0])).toBe(1);
  });

  test('finds the children of a loop by index again', async ({ expect }) => {
    const source = `steps: {${fetch()}, each: ${each('"${array.range(good.length)}"', 'i', `order: ${child('order', 'n: "${good[i]}"')}`)}}`;
    expect((await onward('indexed', source)).fresh).toEqual(['chargeb', 'getb']);
  });

  test('finds a call that names its key in another round', async ({ expect }) => {
    const source = `steps: {${fetch()}, each: ${each('"${array.range(good.length)}"', 'i', `pay: ${call('pay${good[i]}?k=${step.idempotencyKey}')}`)}}`;
    expect((await onward('keyed', source)).fresh).toEqual(['getb', 'payb']);
  });

  test('finds keyed items that have moved to another round', async ({ expect }) => {
    const source = `steps: {${fetch('[a, b, c, d]')}, each: ${each('[0, 2]', 'at', `save: ${fanOut('"${list.slice(good, at, at + 2)}"', `put: ${call('put${n}')}`)}`)}}`;
    expect((await onward('sliced', source)).fresh).toEqual(['getb', 'putb']);
  });

  test('gives a mended row the place of a dead null', async ({ expect }) => {
    const source = `steps: {fetch: ${fanOut('[a, b, c]', `get: ${call('get${n}')}`, 'onError: ignore, result: got')},
      save: ${fanOut('"${got}"', `put: ${call('put${text.toUpper(n.body)}')}`, 'onError: ignore')}}`;
    const { since, mend } = await fail('nulls', source, ['getb']);
    mend();
    await replay('nulls', { stage: 'get', onward: true });
    expect(since()).toEqual(['getb', 'putNULLS-GETB']);
  });

  test('mends a round whose failure was caught, and no other', async ({ expect }) => {
    const inner = fanOut('[x]', `get: ${call('get${m}')}`, 'onError: continue');
    const round = `t: {try: {steps: {fan: ${inner}, pay: ${call('pay${m}')}}}, except: {assign: {bad: 1}}}`;
    const { mend, since } = await fail('caught', `steps: {each: ${each('[a, b, c]', 'm', round)}}`, ['getb']);
    mend();
    expect(await refusal('caught')).toContain('pay went on without');
    await replay('caught', { onward: true });
    expect(since()).toEqual(['getb', 'payb']);
  });

  test('finds the calls of a fan-out by index under other items', async ({ expect }) => {
    const pay = fanOut('"${array.range(good.length)}"', `pay: ${call('pay${good[n]}')}`, 'concurrencyLimit: 1');
    expect((await onward('spread', `steps: {${fetch()}, pay: ${pay}}`)).fresh).toEqual(['getb', 'payb']);
  });

  test.for([
    ['loop', (steps) => each(GOOD, 'n', steps)],
    ['fan', (steps) => fanOut('"${got}"', `if: ${when('n', steps)}`, 'concurrencyLimit: 1')],
  ])('leaves a later row the result of a call that looks like a new one, in a %s', async ([id, around], { expect }) => {
    const steps = `open: ${call('open${n.length}?numbered=1', 'result: ticket')}, link: ${call('link${n}?at=${ticket.body}')}`;
    expect((await onward(id, `steps: {${fetch()}, each: ${around(steps)}}`)).fresh).toEqual(['getb', 'linkb', 'open1']);
  });

  test('is refused where a loop by index draws values for its effects', async ({ expect }) => {
    const steps = `id: {assign: {id: "\${uuid.v4()}"}}, pay: ${call('pay${good[i]}?id=${id}')}`;
    const source = `steps: {${fetch()}, each: ${each('"${array.range(good.length)}"', 'i', steps)}}`;
    const { mend, since } = await fail('drawing', source, ['getb']);
    mend();
    expect([await refusal('drawing', { onward: true }), since()]).toEqual([
      expect.stringContaining('"each/pay" could run again'),
      [],
    ]);
  });

  test.for(['rows', 'wide'])('runs only the new rows of a corrected list in the child %s', async (name, { expect }) => {
    const source = `steps: {e: ${fanOut('[[b, bad]]', `load: ${child(name, 'rows: "${n}"')}`, 'onError: continue')}}`;
    expect((await onward(name, source, ['putbad'], { items: ['0'], set: { n: ['a', 'b'] } })).fresh).toEqual(['puta']);
  });
});
