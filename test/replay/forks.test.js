// A fork strands no item and gets round no approver, and a recovery leaves what was given up.
import { describe, test } from 'vitest';
import { call, child, useReplaying } from '../support/replaying.js';
import { fanOut, fetch, JOINED } from './shapes.js';

const { fail, replay, refusal, ok, asked, children } = useReplaying('embedded', {
  lossy: `steps: {each: ${fanOut('[x, y]', `put: ${call('put${n}')}`)}}`,
  payer: `steps: {prep: {assign: {a: 1}}, pay: ${call('pay')}}`,
});
const ended = (id) => ok(`runs/${id}?wait=80`);

describe('a fork', () => {
  test("of a child asks for its parent's approval", async ({ expect }) => {
    const source = `steps: {ask: {call: human.approve, args: {message: Pay?}}, go: ${child('payer')}}`;
    const { since } = await fail('parent', source, [], { wait: 0 });
    await asked('parent');
    await ok('runs/parent/approve', {});
    await ended('parent');
    since();
    const [{ id }] = await children('parent');
    await ok(`runs/${id}/replay`, { from: 'pay', id: 'heir' });
    expect([(await asked('heir')).subject, since()]).toEqual([expect.stringContaining('Pay?'), []]);
  });

  test("of an item's child quotes that item's approval", async ({ expect }) => {
    const steps = `ask: {call: human.approve, args: {message: "Pay \${n}?"}}, go: ${child('payer')}`;
    await fail('sibling', `steps: {e: ${fanOut('[a, b]', steps, 'key: "${n}", concurrencyLimit: 1')}}`, [], {
      wait: 0,
    });
    for (const row of ['a', 'b']) {
      await expect.poll(async () => (await asked('sibling')).subject, { timeout: 30_000 }).toBe(`Pay ${row}?`);
      await ok('runs/sibling/approve', {});
    }
    await ended('sibling');
    const subjects = [];
    for (const { id } of await children('sibling')) {
      await ok(`runs/${id}/replay`, { from: 'pay', id: `${id}-heir` });
      subjects.push((await asked(`${id}-heir`)).subject.split('; ')[1]);
    }
    expect(subjects.sort()).toEqual(['the approval was for: Pay a?', 'the approval was for: Pay b?']);
  });

  test('is taken past a child whose dead items were given up', async ({ expect }) => {
    await fail('two', `steps: {one: ${child('lossy')}, two: ${child('lossy')}}`, ['puty']);
    const runs = await Promise.all((await children('two')).map(({ id }) => ok(`runs/${id}`)));
    const [first] = runs.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
    await ok(`runs/${first.id}/items/recover`, { action: 'dead-letter', items: ['y'], reason: 'gone' });
    expect((await replay('two', { from: 'two' })).status).toBe('completed');
  });

  test('has the mended rows once they are carried on, and is refused before', async ({ expect }) => {
    const { since, mend } = await fail('mended', `steps: {${fetch()}, save: ${call(`save${JOINED}`)}}`, ['getb']);
    mend();
    await replay('mended', { itemsOnly: true });
    expect(await refusal('mended', { from: 'save' })).toContain('has mended items at "fetch"');
    await replay('mended', { onward: true });
    since();
    await replay('mended', { from: 'save' });
    expect(since()).toEqual(['saveabc']);
  });

  test.for([
    ['child', child('lossy'), 'first'],
    ['item', `{parallel: {in: [p], as: o, steps: {in: ${fanOut('[x, y]', `put: ${call('put${n}')}`)}}}}`, 'first/in'],
  ])('is refused past dead items in a completed %s', async ([id, first, path], { expect }) => {
    await fail(id, `steps: {first: ${first}, mail: ${call('mail')}}`, ['puty']);
    expect(await refusal(id, { from: 'mail' })).toContain(`has dead items at "${path}"`);
  });
});

describe('a recovery', () => {
  test.for([
    ['state', { state: 'dead' }],
    ['stage', { stage: 'get' }],
  ])('that retries by %s leaves an item that was given up', async ([id, filter], { expect }) => {
    const { since, mend } = await fail(id, `steps: {e: ${fanOut('[a, b]', `get: ${call('get${n}')}`)}}`, [
      'geta',
      'getb',
    ]);
    mend();
    await ok(`runs/${id}/items/recover`, { action: 'dead-letter', items: ['a'], reason: 'gone' });
    await ok(`runs/${id}/items/recover`, { action: 'retry', ...filter });
    await ended(id);
    expect(since()).toEqual(['getb']);
  });

  test('gives up the rest when it is repeated', async ({ expect }) => {
    await fail('many', `steps: {e: ${fanOut('"${array.range(1005)}"', 'no: {raise: bad}')}}`, []);
    const giveUp = () => ok('runs/many/items/recover', { action: 'dead-letter', state: 'dead', reason: 'gone' });
    const [first, second] = [await giveUp(), await giveUp()];
    expect([first.succeeded, second.succeeded, second.hasMore]).toEqual([1000, 5, false]);
  });
});
