// The functions that go through a list with an arrow function.
import type { Work } from '../arrows/work.ts';
import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { checkContainerCount } from '../values/containers.ts';
import { compareDecimals, decimalOf } from '../values/decimal.ts';
import { getKey, setKey } from '../values/keys.ts';
import { isNumber } from '../values/numeral.ts';
import { countContainers, sizeOf, tooLarge } from '../values/size.ts';
import { withoutTags } from '../values/tags.ts';
import { describe, isContainer, type Value, type ValueMap } from '../values/value.ts';
import { type Arrow, described, type PublicLibrary, walking } from './define.ts';

const NEW_GROUP = 16;
const BYTES_PER_UNIT = 8;
const AS_DECIMAL = 30;

/** Stops as soon as the results are more than a run could hold. A part that they repeat counts each time. */
function map(list: Value[], arrow: Arrow, work: Work, limits: Limits): Value[] {
  let [size, containers] = [0, 0];
  return list.map((element, index) => {
    const result = arrow(element, index);
    work.spendOn(result);
    const bytes = sizeOf(result, limits.variablesBytes - size, 1) + 1;
    work.spend(bytes / BYTES_PER_UNIT);
    size += bytes;
    if (size > limits.variablesBytes) throw tooLarge(limits, "an arrow function's results");
    containers += countContainers(result, limits);
    checkContainerCount(containers, () => size);
    return result;
  });
}

function refuseKey(name: string, wanted: string, key: Value, index: number): never {
  const hint = key === null ? '; give a missing key a value with ??' : '';
  throw new ValueError(`${name} needs ${wanted}, but element ${index} gave ${describe(key)}${hint}`);
}

function groupBy(list: Value[], arrow: Arrow, work: Work, limits: Limits): ValueMap {
  const groups = new Map<string, Value[]>();
  for (const [index, key] of map(list, arrow, work, limits).entries()) {
    if (key === null || isContainer(key)) refuseKey('list.groupBy', 'text, a number or a boolean as a key', key, index);
    const [element = null, group] = [list[index], getKey(groups, String(key))];
    work.spend(group ? 2 : NEW_GROUP);
    if (group) group.push(element);
    else setKey(groups, String(key), [element]);
  }
  return groups;
}

/** The positions of the keys in rising order. Equal keys keep theirs, since JavaScript's sort is stable. */
function orderOf<Key>(keys: readonly Key[], compare: (left: Key, right: Key) => number): number[] {
  return [...keys.keys()].sort((left, right) => compare(keys[left] as Key, keys[right] as Key));
}

function orderOfKeys(keys: Value[], work: Work): number[] {
  if (keys.every((key) => typeof key === 'number')) return orderOf(keys, (left, right) => left - right);
  if (keys.every(isNumber)) {
    work.spend(keys.length * AS_DECIMAL);
    return orderOf(keys.map(String).map(decimalOf), compareDecimals);
  }
  if (keys.every((key) => typeof key === 'string'))
    return orderOf(keys.map(withoutTags), (left, right) => (left < right ? -1 : Number(left > right)));
  const odd = keys.findIndex((key) => typeof key !== 'string' && !isNumber(key));
  if (odd >= 0) refuseKey('list.sortBy', 'a number or text to sort by', keys[odd] ?? null, odd);
  const [number, text] = [keys.findIndex(isNumber), keys.findIndex((key) => typeof key === 'string')];
  throw new ValueError(
    `list.sortBy needs all numbers or all text, but element ${number} gave a number and element ${text} gave text; convert with +key or text.from(key)`,
  );
}

function sortBy(list: Value[], arrow: Arrow, work: Work, limits: Limits): Value[] {
  const keys = map(list, arrow, work, limits);
  work.spendOn(keys, 32 - Math.clz32(keys.length) || 1);
  return orderOfKeys(keys, work).map((index) => list[index] ?? null);
}

export const WALKING_FUNCTIONS: PublicLibrary = {
  'list.map': described('list, f', 'What `f` gives for each element', walking(map)),
  'list.filter': described(
    'list, f',
    'The elements for which `f` is true',
    walking((list, arrow) => list.filter(arrow)),
  ),
  'list.find': described(
    'list, f',
    'The first element for which `f` is true, or else `null`',
    walking((list, arrow) => list.find(arrow) ?? null),
  ),
  'list.some': described(
    'list, f',
    'Whether `f` is true for any element',
    walking((list, arrow) => list.some(arrow)),
  ),
  'list.every': described(
    'list, f',
    'Whether `f` is true for all elements, as it is for an empty list',
    walking((list, arrow) => list.every(arrow)),
  ),
  'list.groupBy': described(
    'list, f',
    'A map from each key that `f` gives to the list of its elements, in the order in which the keys first appear',
    walking(groupBy),
  ),
  'list.sortBy': described(
    'list, f',
    'The list in rising order of what `f` gives, which must be all numbers or all text. Equal elements keep their order',
    walking(sortBy),
  ),
};
