import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  applyEdit,
  DEFAULT_LIMITS,
  evaluate,
  member,
  parseJson,
  parseTemplate,
  pythonJson,
  toPlain,
  withoutTags,
} from '../src/index.ts';
import { world } from './graph-support.js';

const tagged = (letter, rest = '') => `k=***~${letter.repeat(43)}~${rest}`;
const VARIABLES = { a: tagged('a'), b: tagged('b'), plain: 'k=***' };

test.each([
  ['map.values(map.put(map.put({}, a, 1), plain, 2))', [2]],
  ['map.values(map.put(map.put({}, plain, 1), a, 2))', [2]],
  ['map.put(map.put({}, a, 1), b, 2)', { [VARIABLES.a]: 2 }],
  ['map.merge(map.put({}, a, 1), map.put({}, b, 2))[plain]', 2],
  ['map.values(map.mergeNested(map.put({}, a, {x: 1}), map.put({}, b, {y: 2})))', [{ x: 1, y: 2 }]],
  ['map.delete(map.put({}, a, 1), b)', {}],
  ['list.unique([map.put({}, a, 1), map.put({}, b, 1)]).length', 1],
  ["[a <= b, a < b, text.contains(a, 'aa'), text.contains(a, b)]", [true, false, false, true]],
  ['map.has(map.put({}, text.urlEncode(a), 1), text.urlEncode(b))', true],
])('%s takes no notice of tags', (source, value) => {
  const scope = { limits: DEFAULT_LIMITS, read: (name) => VARIABLES[name] };
  expect(toPlain(evaluate(parseTemplate(`\${${source}}`, DEFAULT_LIMITS).expression, scope))).toEqual(value);
});

test('a map that is edited in place is like one whose keys have no tags', () => {
  const key = fc
    .tuple(fc.constantFrom('a', 'b', undefined), fc.constantFrom('', '1', '2'))
    .map(([letter, rest]) => (letter ? tagged(letter, rest) : `k=***${rest}`));
  const edit = fc.tuple(fc.constantFrom('set', 'set', 'delete'), fc.nat(), fc.oneof(key, fc.constantFrom('x', 'y')));
  const property = fc.property(fc.array(edit), key, (edits, wanted) => {
    const [map, model] = [new Map(), new Map()];
    for (const [operation, value, name] of edits) {
      applyEdit(map, [operation, value, name]);
      model[operation](withoutTags(name), value);
      expect(member(map, wanted)).toBe(model.get(withoutTags(wanted)) ?? null);
    }
    expect(Array.from(map, ([name, value]) => [withoutTags(name), value])).toEqual([...model]);
  });
  fc.assert(property, { seed: 17, numRuns: 300 });
});

test('JSON in which two keys differ only in their tags is refused', () => {
  expect(() => parseJson(JSON.stringify({ [VARIABLES.a]: 1, [VARIABLES.b]: 2 }))).toThrow(
    'the same but for what is masked',
  );
});

test('adding masked keys to a map goes through its keys once', () => {
  const map = new Map();
  let scans = 0;
  map.keys = () => ++scans && Map.prototype.keys.call(map);
  for (let page = 0; page < 100; page += 1) applyEdit(map, ['set', page, tagged('a', `&page=${page}`)]);
  expect([map.size, scans]).toEqual([100, 1]);
});

test("a graph's JSON says that a secret in it has to be escaped", () => {
  expect(pythonJson([VARIABLES.a], DEFAULT_LIMITS)).toBe(`["${VARIABLES.a.slice(0, -1)}\\u007e"]`);
});

test.each([
  'inputs.a == inputs.b',
  'inputs.a in [inputs.b]',
  'inputs.b.startswith(inputs.a)',
  'inputs.a in inputs.b',
  "'aa' not in inputs.a and inputs.b <= inputs.a and inputs.a is inputs.b",
  'inputs.b in step.output_data and step.output_data[inputs.plain] == 1',
  'len(set([inputs.a, inputs.b])) == 1',
  '{inputs.a: 1, inputs.plain: 2}[inputs.b] == 2',
  '(dict([(inputs.a, 1)]) | {inputs.b: 2}).get(inputs.a) == 2',
])('in a graph, %s', (source) => {
  expect(
    world(JSON.stringify({ inputs: VARIABLES, step: { output_data: { [VARIABLES.a]: 1 } } })).run(
      `\${{ ${source} }}`,
      'template',
    ),
  ).toBe('True');
});
