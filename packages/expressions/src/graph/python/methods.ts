import { member } from '../../access.ts';
import type { Limits } from '../../limits.ts';
import type { Value, ValueMap } from '../../values/value.ts';
import { contains, isEqual } from './compare.ts';
import { keyOf } from './sequences.ts';
import { TEXT_METHODS } from './text-methods.ts';
import { type Callable, fail, invoke, shaped, shapeOf, typeName } from './types.ts';

function indexIn(list: Value[], sought: Value): number {
  const index = list.findIndex((element) => isEqual(element, sought));
  return index < 0 ? fail('the element is not in the list') : index;
}

const LIST_METHODS = new Map(
  Object.entries<Callable<Value[]>>({
    count: [1, 1, ([sought], _, list) => list.filter((element) => isEqual(element, sought)).length],
    index: [1, 1, ([sought], _, list) => indexIn(list, sought)],
    copy: [0, 0, (_args, _, list) => shaped(shapeOf(list) ?? 'list', [...list])],
  }),
);

const MAP_METHODS = new Map(
  Object.entries<Callable<ValueMap>>({
    get: [1, 2, ([key, absent = null], _, map) => (contains(map, key ?? null) ? member(map, keyOf(key)) : absent)],
    keys: [0, 0, (_args, _, map) => [...map.keys()]],
    values: [0, 0, (_args, _, map) => [...map.values()]],
    items: [0, 0, (_args, _, map) => Array.from(map, (entry) => shaped('tuple', entry))],
    copy: [0, 0, (_args, _, map) => new Map(map)],
  }),
);

export const METHOD_NAMES: ReadonlySet<string> = new Set(
  [TEXT_METHODS, LIST_METHODS, MAP_METHODS].flatMap((methods) => [...methods.keys()]),
);

/** No method changes the value that it is called on. */
export function callMethod(receiver: Value, name: string, args: Value[], limits: Limits): Value {
  const missing = (): never => fail(`${typeName(receiver)} has no method "${name}"`);
  const call = <Self>(methods: ReadonlyMap<string, Callable<Self>>, self: Self): Value =>
    invoke(name, methods.get(name) ?? missing(), args, limits, self);
  if (typeof receiver === 'string') return call(TEXT_METHODS, receiver);
  if (Array.isArray(receiver)) return call(LIST_METHODS, receiver);
  return receiver instanceof Map ? call(MAP_METHODS, receiver) : missing();
}
