// Mended rows move the work of later loops and fan-outs, and each call is still told from its neighbours.
import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { each, fanOut, fetch, GOOD, PAUSED, when } from './shapes.js';

/** Children in a loop that counts are found by their inputs, which a replay relies on only when it is told to. */
const REGARDLESS = { onward: true, inPlace: true };

describe('an onward pass', () => {
  const { fail, onward, onwardToPause, pause, replay, refusal, ok, asked } = useReplaying('embedded', {
    order: `steps: {charge: ${call('charge${args.n}')}, end: {return: "\${args.n}"}}`,
    rows: `steps: {each: ${each('"${args.rows}"', 'r', `put: ${call('put${r}')}`)}}`,
    batcher: `steps: {save: ${each('"${list.chunk(args.rows, 2)}"', 'batch', `load: ${child('rows', 'rows: "${batch}"')}`)}}`,
    wide: `steps: {each: ${fanOut('"${args.rows}"', `put: ${call('put${n}')}`, 'onError: continue')}}`,
  });
  const ended = (id) => ok(`runs/${id}?wait=80`);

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
    expect((await onward('indexed', source, ['getb'], REGARDLESS)).fresh).toEqual(['chargeb', 'getb']);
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

  const TICKET = `open: ${call('open?numbered=1', 'result: ticket')}, link: ${call('link${n}?at=${ticket.body}')}`;
  const ASK = 'ask: {call: human.approve, args: {message: Pay?}}';
  test.for([
    ['text', '[x1, x2, x3]', 'x2', each(GOOD, 'n', TICKET)],
    ['numbers', '[101, 102, 103]', '102', each(GOOD, 'n', TICKET)],
    ['numbersfan', '[101, 102, 103]', '102', fanOut(GOOD, TICKET, 'concurrencyLimit: 1')],
    ['numbered', '[a, b, c]', 'b', `{for: {in: ${GOOD}, as: n, index: i, steps: {${TICKET}}}}`],
  ])('leaves a later row its own ticket, with %s', async ([id, list, late, loop], { expect }) => {
    const { fresh } = await onward(id, `steps: {${fetch(list)}, each: ${loop}}`, [`get${late}`]);
    expect(fresh).toEqual([`get${late}`, `link${late}`, 'open']);
  });

  test("does not pay a late row on another row's approval", async ({ expect }) => {
    const source = `steps: {${fetch('[101, 102]')}, each: ${each(GOOD, 'n', `${ASK}, pay: ${call('pay${n}')}`)}}`;
    const { since, mend } = await fail('stolen', source, ['get101'], { wait: 0 });
    await asked('stolen');
    await ok('runs/stolen/approve', {});
    await ended('stolen');
    since();
    mend();
    await ok('runs/stolen/replay', { onward: true });
    await asked('stolen');
    expect(since()).toEqual(['get101']);
  });

  test('leaves a later page of a next loop its own ticket', async ({ expect }) => {
    const source = `steps: {zero: {assign: {page: 0, pages: [[b], [c]]}}, ${fetch('"${pages[page]}"')},
      each: ${each(GOOD, 'm', `x: {assign: {n: "\${m}"}}`)}, if: ${when('good.length > 0', TICKET)},
      inc: {assign: {page: "\${page + 1}"}}, more: {switch: [{condition: "\${page < 2}", next: fetch}]}}`;
    expect((await onward('laps', source)).fresh).toEqual(['getb', 'linkb', 'open']);
  });

  test('finds a child that has moved on a round', async ({ expect }) => {
    const source = `steps: {${fetch('[a, b, c]')}, each: ${each('"${array.range(2)}"', 'i', `order: ${child('order', 'n: "${good[i]}"')}`)}}`;
    expect((await onward('top', source, ['geta'], REGARDLESS)).fresh).toEqual(['chargea', 'geta']);
  });

  test.for([
    ['children', `load: ${child('wide', 'rows: "${batch}"')}`, 'the children of "save/load" could repeat'],
    [
      'draws',
      `rows: ${each('"${batch}"', 'n', `id: {assign: {id: "\${uuid.v4()}"}}, put: ${call('put${n}?id=${id}')}`)}`,
      '"save/rows/put" could run again',
    ],
  ])('over batches with %s runs only if it is told to go on regardless', async ([id, steps, reason], { expect }) => {
    const { mend, since } = await fail(
      id,
      `steps: {${fetch()}, save: ${each('"${list.chunk(good, 2)}"', 'batch', steps)}}`,
      ['getb'],
    );
    mend();
    expect([await refusal(id, { onward: true }), since()]).toEqual([expect.stringContaining(reason), []]);
    await replay(id, { onward: true, inPlace: true });
    expect(since()).toEqual(['getb', 'puta', 'putb', 'putc']);
  });

  test('keeps the child of a page that looks at its last row', async ({ expect }) => {
    const source = `steps: {zero: {assign: {page: 0, pages: [[a, b, c], [d]]}}, ${fetch('"${pages[page]}"')},
      load: ${child('rows', 'rows: "${good}"')}, last: {assign: {last: "\${good[good.length - 1]}"}},
      inc: {assign: {page: "\${page + 1}"}}, more: {switch: [{condition: "\${page < 2}", next: fetch}]}}`;
    expect((await onward('paged', source)).fresh).toEqual(['getb', 'putb']);
  });

  test('keeps the child of a round that reads a map by its number', async ({ expect }) => {
    const source = `steps: {${fetch()}, by: {assign: {by: {y2024: "\${good}"}}},
      each: ${each('[2024]', 'y', `load: ${child('rows', `rows: "\${by['y' + y]}"`)}`)}}`;
    expect((await onward('years', source)).fresh).toEqual(['getb', 'putb']);
  });

  test('does not take an approval by row number for another row', async ({ expect }) => {
    const source = `steps: {${fetch('[a, b]')}, each: ${each('"${array.range(good.length)}"', 'i', `ask: {call: human.approve, args: {message: "Pay row \${i}?"}}, pay: ${call('pay${good[i]}')}`)}}`;
    const { since, mend } = await fail('rowno', source, ['geta'], { wait: 0 });
    await asked('rowno');
    await ok('runs/rowno/approve', {});
    await ended('rowno');
    since();
    mend();
    await ok('runs/rowno/replay', { onward: true });
    await asked('rowno');
    expect(since()).toEqual(['geta']);
  });

  test('names an approval that it would ask for again', async ({ expect }) => {
    const source = `steps: {${fetch()}, each: ${each('[0]', 'i', `ask: {call: human.approve, args: {message: Go?}}, x: {assign: {x: "\${good[i]}"}}`)}, end: {return: "\${good}"}}`;
    const { mend } = await fail('silent', source, ['getb'], { wait: 0 });
    await asked('silent');
    await ok('runs/silent/approve', {});
    await ended('silent');
    mend();
    expect(await refusal('silent')).toContain('the step each/ask went on without');
  });

  test('stops at a child that would start a child for each batch, and goes on if it is told to', async ({ expect }) => {
    const { since, mend } = await fail('inchild', `steps: {${fetch()}, go: ${child('batcher', 'rows: "${good}"')}}`, [
      'getb',
    ]);
    mend();
    expect([await pause('inchild'), since()]).toEqual([PAUSED, ['getb']]);
    expect([(await replay('inchild', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['puta', 'putb', 'putc'],
    ]);
  });

  const order = (row) => `order: ${child('order', `n: "\${${row}}"`)}`;
  test.for([
    [
      'cursor',
      'at',
      `to: {assign: {stop: "\${at + 1}"}}, ${order('list.slice(good, at, stop)[0]')}, on: {assign: {at: "\${stop}"}}`,
    ],
    ['field', 'state.i', `to: {assign: {x: 1}}, ${order('good[state.i]')}, on: {assign: {state.i: "\${state.i + 1}"}}`],
    [
      'length',
      'done.length',
      `to: {assign: {x: 1}}, ${order('good[done.length]')}, on: {assign: {_: "\${array.push(done, 1)}"}}`,
    ],
  ])('finds the children of a next loop that counts by a %s', async ([id, position, steps], { expect }) => {
    const more = `more: {switch: [{condition: "\${${position} < good.length}", next: to}]}`;
    const source = `steps: {${fetch()}, zero: {assign: {at: 0, state: {i: 0}, done: []}}, ${steps}, ${more}}`;
    expect((await onward(id, source, ['getb'], REGARDLESS)).fresh).toEqual(['chargeb', 'getb']);
  });

  test('keeps the child of a round that renames its element', async ({ expect }) => {
    const steps = `low: {assign: {r: "\${text.toLower(r)}"}}, load: ${child('rows', 'rows: "${by[r]}"')}`;
    const source = `steps: {${fetch()}, by: {assign: {by: {eu: ${GOOD}}}}, each: ${each('[EU]', 'r', steps)}}`;
    expect((await onward('lower', source)).fresh).toEqual(['getb', 'putb']);
  });

  test('goes on in a child whose batches are as they were', async ({ expect }) => {
    const source = `steps: {${fetch()}, go: ${child('batcher', 'rows: [x, y, z], count: "${good.length}"')}}`;
    const { after, fresh } = await onward('steady', source);
    expect([after.status, fresh]).toEqual(['completed', ['getb']]);
  });

  const BATCHES = child('batcher', 'rows: "${good}"');
  test.for([
    ['except', `{try: ${BATCHES}, except: ${call('refund')}}`],
    ['ignore', fanOut('[x]', `go: ${BATCHES}`)],
  ])("does not give a child's refusal to an %s", async ([id, step], { expect }) => {
    const { answer, fresh } = await onwardToPause(id, `steps: {${fetch()}, go: ${step}}`);
    expect([answer, fresh]).toEqual([PAUSED, ['getb']]);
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
