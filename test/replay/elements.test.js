// Mended data changes the elements of a later list. A row keeps its child and its random values, or the replay says why not.

import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';
import { counted, each, fanOut, fetch, GOOD, PAUSED, REGIONS, report, when } from './shapes.js';

const LISTED = '[{name: north, count: "${good.length}"}, {name: south, count: "${good.length}"}]';
const stepOf = (answer) => /paused at step (\w+)/.exec(answer)?.[1];
const OVER = {
  loop: (list, steps) => each(list, 'n', steps),
  fan: (list, steps) => fanOut(list, steps, 'onError: stop'),
};

describe('an onward pass', () => {
  const { fail, onward, onwardToPause, pause, replay, refusal, ok, asked, children, fill } = useReplaying('embedded', {
    ...REGIONS,
    order: `steps: {charge: ${call('charge${args.n}')}}`,
    keyed:
      '{params: [{name: id, type: string}, {name: key, type: string, mask: true}, {name: count, type: number}], steps: [{name: go, run: "true"}]}',
    account: `steps: {open: ${call('open${args.name}')}, data: ${call('data${args.name}${args.ok}')}}`,
    pay: `steps: {ask: {call: human.approve, args: {message: Pay?}}, pay: ${call('pay${args.n}')}}`,
    quoted: `steps: {look: ${fanOut('[1]', `look: ${call('look${args.n}')}`, 'result: seen, onError: ignore')},
      quote: ${call('quote${args.n}?of=${seen.length}')}, ask: {call: human.approve, args: {message: Pay?}}, pay: ${call('pay${args.n}')}}`,
  });

  describe.for(Object.entries(OVER))('in a %s', ([kind, over]) => {
    test('goes on in the children of a list that the file writes out', async ({ expect }) => {
      const { fresh } = await onward(`${kind}listed`, `steps: {${fetch()}, each: ${over(LISTED, report('n'))}}`);
      expect(fresh).toEqual(['getb', 'totalnorth3', 'totalsouth3']);
    });

    test('keeps their random values through two replays', async ({ expect }) => {
      const steps = `id: {assign: {id: "\${uuid.v4()}"}}, open: ${call('open${n.name}?id=${id}')}`;
      const id = `${kind}drawn`;
      const { since, mend } = await fail(id, `steps: {${fetch()}, each: ${over(LISTED, steps)}}`, ['geta', 'getb']);
      for (const row of ['a', 'b']) {
        mend(`get${row}`);
        await replay(id, { onward: true, items: [row] });
        expect(since()).toEqual([`get${row}`]);
      }
    });

    test('keeps equal elements in their places', async ({ expect }) => {
      const list = '[{count: "${good.length}"}, {count: 2}]';
      const steps = `id: {assign: {id: "\${uuid.v4()}"}}, open: ${call('open${i}?id=${id}')}`;
      const source = `steps: {${fetch()}, each: ${over(list, steps).replace('as: n', 'as: n, index: i')}}`;
      expect((await onward(`${kind}equal`, source)).fresh).toEqual(['getb']);
    });

    test('stops where changed elements may have moved', async ({ expect }) => {
      const source = `steps: {${fetch()}, ${counted(GOOD)}, each: {try: ${over('"${list}"', report('n'))}, except: ${call('undo')}}}`;
      const { answer, fresh } = await onwardToPause(`${kind}moved`, source);
      expect([answer, fresh]).toEqual([expect.stringContaining('which is which'), ['getb']]);
    });

    test('takes changed elements by their places once it is told to', async ({ expect }) => {
      const id = `${kind}told`;
      const source = `steps: {${fetch()}, ${counted('[north, south]')}, each: ${over('"${list}"', report('n'))}}`;
      const { since, mend } = await fail(id, source, ['getb']);
      mend();
      expect([await pause(id), since()]).toEqual([PAUSED, ['getb']]);
      expect(await refusal(id)).toMatch(/^409 .* has paused at step each: .*which is which/);
      expect([(await replay(id, { inPlace: true })).status, since()]).toEqual([
        'completed',
        ['totalnorth3', 'totalsouth3'],
      ]);
    });

    test('gives a mended row the child that its null had', async ({ expect }) => {
      const go = `go: ${child('account', 'name: "${i}", ok: "${n != null}"')}`;
      const source = `steps: {${fetch()}, each: ${over('"${got}"', go).replace('as: n', 'as: n, index: i')}}`;
      expect((await onward(`${kind}null`, source)).fresh).toEqual(['data1true', 'getb']);
    });

    test("stops where another row has taken a row's place, and asks its child's approver again", async ({ expect }) => {
      const id = `${kind}top`;
      const top = fanOut(
        '"${list.slice(good, 0, 1)}"',
        `see: ${call('see')}`,
        'key: "${n}", result: top, yield: "${n}"',
      );
      const source = `steps: {${fetch('[a, b]')}, top: ${top}, each: ${over('"${top}"', `go: ${child('pay', 'n: "${n}"')}`)}}`;
      const { since, mend } = await fail(id, source, ['geta'], { wait: 0 });
      const { id: paying } = await until(async () => (await children(id))[0]);
      await asked(paying);
      await ok(`runs/${paying}/approve`, {});
      await ok(`runs/${id}?wait=80`);
      since();
      mend();
      expect(await pause(id)).toEqual(PAUSED);
      await ok(`runs/${id}/replay`, { inPlace: true });
      await asked(paying);
      expect(since()).toEqual(['geta', 'see']);
    });

    test("does not hand a row's cart to another", async ({ expect }) => {
      const login = `guard: ${when('good.length == 0', 'stop: {return: nothing}')}, login: ${call('login', 'result: token')}`;
      const steps = `open: ${call('cart?numbered=1&as=${token.body}', 'result: cart')}, add: ${call('add${n.name}?to=${cart.body}')}`;
      const { answer, fresh } = await onwardToPause(
        `${kind}cart`,
        `steps: {${fetch()}, ${login}, ${counted(GOOD)}, each: ${over('"${list}"', steps)}}`,
      );
      expect([answer, fresh]).toEqual([PAUSED, ['getb']]);
    });

    test('finds the calls of changed rows that have swapped places', async ({ expect }) => {
      const names = `"\${good.length == 2 ? ['north', 'south'] : ['south', 'north']}"`;
      const steps = `open: ${call('open${n.name}?numbered=1', 'result: r')}, mail: ${call('mail${n.name}?r=${r.body}')}`;
      const { after, fresh } = await onward(
        `${kind}swapped`,
        `steps: {${fetch()}, ${counted(names)}, each: ${over('"${list}"', steps)}}`,
      );
      expect([after.status, fresh]).toEqual(['completed', ['getb']]);
    });

    test('asks again in a child that another row took over some replays ago', async ({ expect }) => {
      const id = `${kind}later`;
      const source = `steps: {${fetch('[a, b]')}, each: ${over('"${list.slice(good, 0, 1)}"', `go: ${child('quoted', 'n: "${n}"')}`)}}`;
      const { since, mend } = await fail(id, source, ['geta', 'looka', 'quotea'], { wait: 0 });
      const { id: paying } = await until(async () => (await children(id))[0]);
      await asked(paying);
      await ok(`runs/${paying}/approve`, {});
      await ok(`runs/${id}?wait=80`);
      mend('geta');
      await pause(id);
      await replay(id, { inPlace: true });
      since();
      mend();
      await ok(`runs/${id}/replay`, { onward: true });
      await asked(paying);
      expect(since()).toEqual(['looka', 'quotea']);
    });

    test('lets no approval pass to a changed element', async ({ expect }) => {
      const id = `${kind}approved`;
      const steps = `check: ${call('check${n.count}')}, ask: {call: human.approve, args: {message: "Pay \${n.name}?"}}, ${report('n')}`;
      const source = `steps: {${fetch('[a, b]')}, each: ${over('[{name: north, count: "${good.length}"}]', steps)}}`;
      const { since, mend } = await fail(id, source, ['getb'], { wait: 0 });
      await asked(id);
      await ok(`runs/${id}/approve`, {});
      await ok(`runs/${id}?wait=80`);
      since();
      mend();
      await ok(`runs/${id}/replay`, { onward: true });
      await asked(id);
      expect(since()).toEqual(['check2', 'getb']);
    });
  });

  test('leaves a finally until the replay has gone on', async ({ expect }) => {
    const loop = each('"${list}"', 'n', `${report('n')}, count: {assign: {sent: "\${sent + 1}"}}`);
    const source = `steps: {${fetch()}, ${counted('[north]')}, zero: {assign: {sent: 0}}, all: {try: ${loop}, finally: ${call('sum${sent}')}}}`;
    const { since, mend } = await fail('finally', source, ['getb']);
    mend();
    expect([await pause('finally'), since()]).toEqual([PAUSED, ['getb']]);
    expect([(await replay('finally', { inPlace: true })).status, since()]).toEqual(['completed', ['totalnorth3']]);
  });

  test('does not take --in-place for an answer to what nobody has been told', async ({ expect }) => {
    const source = `steps: {${fetch()}, ${counted(GOOD)}, each: ${each('"${list}"', 'n', report('n'))}}`;
    const { answer, fresh } = await onwardToPause('untold', source, { onward: true, inPlace: true });
    expect([answer, fresh]).toEqual([PAUSED, ['getb']]);
  });

  test('repeats nothing for elements that a corrected file has changed', async ({ expect }) => {
    const sourceOf = (list) =>
      `steps: {${fetch()}, each: ${each(list, 'n', `mail: ${call('mail${n}')}, go: ${child('order', 'n: "${n}"')}`)}, end: ${call('end${good.length}')}}`;
    const { fresh } = await onward('with', sourceOf('[x, y]'), ['getb'], {
      onward: true,
      source: fill(sourceOf('[x, z]')),
    });
    expect(fresh).toEqual(['end3', 'getb']);
  });

  test('finds the calls of a fan-out whose keys are only places', async ({ expect }) => {
    const source = `steps: {${fetch()}, each: ${fanOut(GOOD, `pay: ${call('pay${n}')}`, 'index: i, key: "row-${i}"')}}`;
    expect((await onward('places', source)).fresh).toEqual(['getb', 'payb']);
  });

  test('gives a late row neither the child nor the fate of the row that had its numbered key', async ({ expect }) => {
    const go = `go: ${child('order', 'n: "${n}"')}`;
    const source = `steps: {${fetch('[a, b, c, d]')}, each: ${fanOut(GOOD, go, 'index: i, key: "row-${i}", onError: ignore')}}`;
    const { since, mend } = await fail('numbered', source, ['getb', 'chargec']);
    await ok('runs/numbered/items/recover', { action: 'dead-letter', items: ['row-1'], reason: 'closed' });
    mend();
    expect([(await replay('numbered', { onward: true })).status, since()]).toEqual(['completed', ['chargeb', 'getb']]);
  });

  test('lets no waiver hold for rows that are mended later', async ({ expect }) => {
    const names = `"\${good.length == 4 ? ['south', 'north'] : ['north', 'south']}"`;
    const source = `steps: {${fetch('[a, b, c, d]')}, ${counted(names)}, each: ${each('"${list}"', 'n', report('n'))}, end: ${call('end')}}`;
    const { since, mend } = await fail('lapsed', source, ['geta', 'getb', 'end']);
    mend('geta');
    await pause('lapsed', { onward: true, items: ['a'] });
    expect((await replay('lapsed', { inPlace: true })).error.step).toBe('end');
    since();
    mend();
    expect([await pause('lapsed'), since()]).toEqual([PAUSED, ['getb']]);
  });

  test('takes --in-place for one call of a workflow, and not for the next', async ({ expect }) => {
    const go = child('keyed', 'key: hunter2, count: "${good.length}"');
    const { answer } = await onwardToPause('calls', `steps: {${fetch()}, one: ${go}, two: ${go}}`);
    expect([answer, await pause('calls', { inPlace: true })].map(stepOf)).toEqual(['one', 'two']);
  });

  test('does not take a part of a row, which other rows may share, for the row', async ({ expect }) => {
    const steps = `open: ${call('cart?numbered=1&for=${n.count > 0}', 'result: cart')}, add: ${call('add${n.name}?to=${cart.body}')}`;
    const { answer, fresh } = await onwardToPause(
      'part',
      `steps: {${fetch()}, ${counted(GOOD)}, each: ${each('"${list}"', 'n', steps)}}`,
    );
    expect([answer, fresh]).toEqual([PAUSED, ['getb']]);
  });

  test('takes --in-place for the step that it stopped at, and not for the next', async ({ expect }) => {
    const loop = each('"${list}"', 'n', report('n'));
    const { since, mend } = await fail(
      'next',
      `steps: {${fetch()}, ${counted('[north]')}, one: ${loop}, two: ${loop}}`,
      ['getb'],
    );
    mend();
    const stops = [await pause('next'), await pause('next', { inPlace: true })];
    expect([stops.map(stepOf), since()]).toEqual([
      ['one', 'two'],
      ['getb', 'totalnorth3'],
    ]);
  });

  test('is not held up by a time that only a log line reads', async ({ expect }) => {
    const steps = `at: {assign: {at: "\${time.now()}"}}, put: ${call("put${text.join(n, '')}")}, tell: {call: sys.log, args: {message: "\${at}"}}`;
    const source = `steps: {${fetch()}, each: ${each('"${list.chunk(good, 2)}"', 'n', steps)}}`;
    expect((await onward('logged', source)).fresh).toEqual(['getb', 'putab', 'putc']);
  });

  test('stops in a child whose elements have changed, and goes on there if it is told to', async ({ expect }) => {
    const source = `steps: {${fetch()}, ${counted('[north]')}, go: {try: ${child('regions', 'list: "${list}"')}, except: ${call('undo')}}}`;
    const { since, mend } = await fail('inchild', source, ['getb']);
    mend();
    expect([await pause('inchild'), since()]).toEqual([PAUSED, ['getb']]);
    expect([(await replay('inchild', { inPlace: true })).status, since()]).toEqual(['completed', ['totalnorth3']]);
  });

  test('carries the rest into children when a plain replay takes up an onward one that stopped', async ({ expect }) => {
    const source = `steps: {${fetch()}, note: ${call('note${good.length}')}, each: ${each(LISTED, 'n', report('n'))}}`;
    const { since, mend } = await fail('resumed', source, ['getb', 'note3']);
    mend('getb');
    expect([(await replay('resumed', { onward: true })).status, since()]).toEqual(['failed', ['getb', 'note3']]);
    mend();
    expect(await refusal('resumed', { itemsOnly: true })).toContain('Leave out --items-only');
    await replay('resumed');
    expect(since()).toEqual(['note3', 'totalnorth3', 'totalsouth3']);
  });

  test('asks before it reopens an undone item that a stopped replay had not come to', async ({ expect }) => {
    const pay = `t: {try: ${call('pay')}, except: {steps: {refund: ${call('refund')}, no: {raise: no}}}}`;
    const source = `steps: {${fetch()}, note: ${call('note${good.length}')}, all: ${fanOut('[x]', pay)}}`;
    const { since, mend } = await fail('undone', source, ['getb', 'note3', 'pay']);
    mend('getb');
    expect((await replay('undone', { onward: true, items: ['b'] })).error.step).toBe('note');
    since();
    mend();
    expect([await refusal('undone'), since()]).toEqual([expect.stringContaining('may have undone earlier work'), []]);
  });

  test('stops at a child with masked inputs, whose steps it cannot compare', async ({ expect }) => {
    const source = `steps: {${fetch()}, go: ${child('keyed', 'key: hunter2, count: "${good.length}"')}}`;
    expect((await onwardToPause('masked', source)).answer).toContain('masked inputs');
    const [{ id }] = await children('masked');
    expect((await replay('masked', { inPlace: true })).status).toBe('completed');
    expect((await children('masked')).filter((one) => one.id !== id)).toHaveLength(1);
  });

  const order = (row) => `order: ${child('order', `n: "\${${row}}"`)}`;
  test.for([
    ['index', `each: ${each('"${array.range(good.length)}"', 'i', order('good[i] + good.length'))}`],
    [
      'queue',
      `${order('good[0]')}, rest: {assign: {good: "\${list.slice(good, 1)}"}},
       more: {switch: [{condition: "\${good.length > 0}", next: order}]}`,
    ],
    [
      'flush',
      `empty: {assign: {batch: []}}, each: ${each(
        GOOD,
        'n',
        `add: {assign: {_: "\${array.push(batch, n)}"}},
         full: ${when('batch.length == 2', `${order("text.join(batch, '')")}, empty: {assign: {batch: []}}`)}`,
      )}`,
    ],
  ])('is refused beforehand where rows would move between children, by %s', async ([id, steps], { expect }) => {
    const { since, mend } = await fail(id, `steps: {${fetch()}, ${steps}}`, ['getb']);
    mend();
    expect([await refusal(id, { onward: true }), since()]).toEqual([
      expect.stringContaining('order" could repeat their effects'),
      [],
    ]);
  });
});
