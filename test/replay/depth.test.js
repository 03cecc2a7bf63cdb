// A value that a run could hold is replayed, although the replay's own records put more levels around it.
import { describe, test } from 'vitest';
import { call, useReplaying } from '../support/replaying.js';
import { each, fanOut } from './shapes.js';

const nested = (depth) => `${'['.repeat(depth)}"core"${']'.repeat(depth)}`;
/** Steps that leave the text "core" inside so many lists in `deep`. */
const nest = (depth) =>
  `core: {assign: {deep: core}}, nest: ${each(`"\${array.range(${depth})}"`, 'level', 'wrap: {assign: {deep: ["${deep}"]}}')}`;
const get = `get: ${call('get${n}')}`;
const SHOWN = 'key: "${n}", result: got, yield: "${json.encode(deep)}"';

describe.concurrent('a deeply nested value', () => {
  const rig = useReplaying('embedded');
  const { onward } = rig;

  test.for([196, 197, 200])('of %i levels comes back with its dead item', async (depth, { expect }) => {
    const fan = fanOut('[a, b]', `${nest(depth)}, ${get}`, `${SHOWN}, onError: continue`);
    const { fresh, after } = await onward(
      `own${depth}`,
      `steps: {fan: ${fan}, end: {return: "\${got}"}}`,
      ['getb'],
      {},
    );
    expect(after).toMatchObject({ status: 'completed', output: [nested(depth), nested(depth)] });
    expect(fresh).toEqual(['getb']);
  });

  test.for([
    ['itemsOnly', [nested(200), null]],
    ['onward', [nested(200), nested(200)]],
  ])('is read by an item that the run went past, under %s', async ([mode, output], { expect }) => {
    const fan = fanOut('[a, b]', get, `${SHOWN}, onError: ignore`);
    const source = `steps: {${nest(200)}, fan: ${fan}, end: {return: "\${got}"}}`;
    const { fresh, after } = await onward(mode, source, ['getb'], { [mode]: true });
    expect(after).toMatchObject({ status: 'completed', output });
    expect(fresh).toEqual(['getb']);
  });

  // Only such a pass has items that go on in place, and so measures the variables that it starts with.
  test('is among the variables of a pass that begins at a fan-out over rows', async ({ expect }) => {
    rig.site.write({ 'names.jsonl': '"a"\n"b"\n' });
    const source = `steps: {${nest(200)}, read: {call: rows.read, args: {from: names.jsonl}, result: names},
      fan: ${fanOut('"${names}"', get, 'result: got, yield: "${n}", onError: ignore')}, none: {assign: {all: []}},
      list: ${each('"${got}"', 'one', 'add: {assign: {_: "${array.push(all, one)}"}}')},
      end: {return: ["\${all}", "\${json.encode(deep)}"]}}`;
    const { fresh, after } = await onward('sealed', source);
    expect(after).toMatchObject({ status: 'completed', output: [['a', 'b'], nested(200)] });
    expect(fresh).toEqual(['getb']);
  });
});
