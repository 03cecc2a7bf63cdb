// Mended data changes the elements of a later list. A row keeps its child and its random values, or the replay says why not.
import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { each, fanOut, fetch, GOOD, when } from './shapes.js';

const REGION = `open: ${call('open${args.r.name}')}, total: ${call('total${args.r.name}${args.r.count}')}`;
const report = (r) => `report: ${child('region', `r: "\${${r}}"`)}`;
const LISTED = '[{name: north, count: "${good.length}"}, {name: south, count: "${good.length}"}]';
/** Makes `list` from these names, each with the number of good rows. */
const counted = (names) =>
  `empty: {assign: {list: []}},
   count: ${each(names, 'name', `add: {assign: {one: {name: "\${name}", count: "\${good.length}"}, _: "\${array.push(list, one)}"}}`)}`;
const OVER = {
  loop: (list, steps) => each(list, 'n', steps),
  fan: (list, steps) => fanOut(list, steps, 'onError: stop'),
};

describe('an onward pass', () => {
  const { fail, onward, replay, refusal, ok, asked, children } = useReplaying('embedded', {
    region: `steps: {${REGION}}`,
    order: `steps: {charge: ${call('charge${args.n}')}}`,
    keyed:
      '{params: [{name: id, type: string}, {name: key, type: string, mask: true}, {name: count, type: number}], steps: [{name: go, run: "true"}]}',
    regions: `steps: {each: ${each('"${args.list}"', 'n', report('n'))}}`,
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
      const { after, fresh } = await onward(`${kind}moved`, source);
      expect([after.error, fresh]).toEqual([
        expect.objectContaining({ code: 'replay_refused', message: expect.stringContaining('which is which') }),
        ['getb'],
      ]);
    });

    test('takes changed elements by their places once it is told to', async ({ expect }) => {
      const id = `${kind}told`;
      const source = `steps: {${fetch()}, ${counted('[north, south]')}, each: ${over('"${list}"', report('n'))}}`;
      const { since, mend } = await fail(id, source, ['getb']);
      mend();
      expect([(await replay(id, { onward: true })).error.code, since()]).toEqual(['replay_refused', ['getb']]);
      expect([(await replay(id)).error.code, since()]).toEqual(['replay_refused', []]);
      expect([(await replay(id, { inPlace: true })).status, since()]).toEqual([
        'completed',
        ['totalnorth3', 'totalsouth3'],
      ]);
    });

    test('lets no approval pass to a changed element', async ({ expect }) => {
      const id = `${kind}approved`;
      const steps = `check: ${call('check${n.count}')}, ask: {call: human.approve, args: {message: Pay?}}, ${report('n')}`;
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

  test('stops in a child whose elements have changed, and goes on there if it is told to', async ({ expect }) => {
    const source = `steps: {${fetch()}, ${counted('[north]')}, go: {try: ${child('regions', 'list: "${list}"')}, except: ${call('undo')}}}`;
    const { since, mend } = await fail('inchild', source, ['getb']);
    mend();
    expect([(await replay('inchild', { onward: true })).error.code, since()]).toEqual(['replay_refused', ['getb']]);
    expect([(await replay('inchild', { inPlace: true })).status, since()]).toEqual(['completed', ['totalnorth3']]);
  });

  test('carries the rest into children when a plain replay takes up an onward one that stopped', async ({ expect }) => {
    const source = `steps: {${fetch()}, note: ${call('note${good.length}')}, each: ${each(LISTED, 'n', report('n'))}}`;
    const { since, mend } = await fail('resumed', source, ['getb', 'note3']);
    mend('getb');
    expect([(await replay('resumed', { onward: true })).status, since()]).toEqual(['failed', ['getb', 'note3']]);
    mend();
    await replay('resumed');
    expect(since()).toEqual(['note3', 'totalnorth3', 'totalsouth3']);
  });

  test('stops at a child with masked inputs, whose steps it cannot compare', async ({ expect }) => {
    const source = `steps: {${fetch()}, go: ${child('keyed', 'key: hunter2, count: "${good.length}"')}}`;
    const { after } = await onward('masked', source);
    expect(after.error).toMatchObject({ code: 'replay_refused', message: expect.stringContaining('masked inputs') });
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
