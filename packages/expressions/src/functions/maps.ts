import { member } from '../access.ts';
import type { Edit } from '../values/edit.ts';
import { getKey, keyIn, setKey } from '../values/keys.ts';
import type { Value, ValueMap } from '../values/value.ts';
import { computing, described, editing, type PublicLibrary } from './define.ts';

function mergeNested(left: Value, right: Value): Value {
  if (!(left instanceof Map && right instanceof Map)) return right;
  const merged: ValueMap = new Map(left);
  for (const [key, value] of right) setKey(merged, key, mergeNested(member(left, key), value));
  return merged;
}

export const MAP_FUNCTIONS: PublicLibrary = {
  'map.get': described(
    'map, key, otherwise',
    'The value, or else `otherwise`, which is `null` by default',
    computing(['map', 'key', 'any?'], ([map, key, absent = null]) => {
      const value = getKey(map, String(key));
      return value === undefined ? absent : value;
    }),
  ),
  'map.has': described(
    'map, key',
    'Whether the key is there',
    computing(['map', 'key'], ([map, key]) => map.has(keyIn(map, String(key)))),
  ),
  'map.keys': described(
    'map',
    'A list of the keys',
    computing(['map'], ([map]) => [...map.keys()]),
  ),
  'map.values': described(
    'map',
    'A list of the values',
    computing(['map'], ([map]) => [...map.values()]),
  ),
  'map.put': described(
    'map, key, value',
    'The map with the key set',
    editing(['map', 'key', 'any'], ([, key, value]) => [['set', value, String(key)]]),
  ),
  'map.delete': described(
    'map, key',
    'The map without the key',
    editing(['map', 'key'], ([, key]) => [['delete', null, String(key)]]),
  ),
  'map.merge': described(
    'a, b',
    'The keys of both, `b` winning',
    editing(['map', 'map'], ([, other]) => Array.from(other, ([key, value]): Edit => ['set', value, key])),
  ),
  'map.mergeNested': described(
    'a, b',
    'The keys of both, `b` winning, with inner maps merged too',
    computing(['map', 'map'], ([left, right]) => mergeNested(left, right)),
  ),
};
