import type { Edit } from '../values/edit.ts';
import type { Value, ValueMap } from '../values/value.ts';
import { computing, editing, type Library } from './define.ts';

function mergeNested(left: Value | undefined, right: Value): Value {
  if (!(left instanceof Map && right instanceof Map)) return right;
  const merged: ValueMap = new Map(left);
  for (const [key, value] of right) merged.set(key, mergeNested(left.get(key), value));
  return merged;
}

export const MAP_FUNCTIONS: Library = {
  'map.get': computing(['map', 'key', 'any?'], ([map, key, absent = null]) =>
    map.has(String(key)) ? (map.get(String(key)) ?? null) : absent,
  ),
  'map.has': computing(['map', 'key'], ([map, key]) => map.has(String(key))),
  'map.keys': computing(['map'], ([map]) => [...map.keys()]),
  'map.values': computing(['map'], ([map]) => [...map.values()]),
  'map.put': editing(['map', 'key', 'any'], ([, key, value]) => [['set', value, String(key)]]),
  'map.delete': editing(['map', 'key'], ([, key]) => [['delete', null, String(key)]]),
  'map.merge': editing(['map', 'map'], ([, other]) => Array.from(other, ([key, value]): Edit => ['set', value, key])),
  'map.mergeNested': computing(['map', 'map'], ([left, right]) => mergeNested(left, right)),
};
