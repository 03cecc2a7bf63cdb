// A map finds a key whatever tags it has. It keeps the spelling that it got first, so that a tag in it stays usable.
import { ValueError } from '../errors.ts';
import { holdsMask, withoutTags } from './tags.ts';

/** A map's masked keys by their text without tags. Once a map has been read, change its keys only with `setKey` and `deleteKey`. */
interface Index {
  readonly spellings: Map<string, string>;
  size: number;
}

const indexes = new WeakMap<ReadonlyMap<string, unknown>, Index>();

function indexOf(map: ReadonlyMap<string, unknown>): Index {
  const known = indexes.get(map);
  if (known?.size === map.size) return known;
  const masked = [...map.keys()].filter(holdsMask);
  const index = { spellings: new Map(masked.map((key) => [withoutTags(key), key])), size: map.size };
  indexes.set(map, index);
  return index;
}

/** The map's own spelling of the key, or else the key as it is. */
export function keyIn(map: ReadonlyMap<string, unknown>, key: string): string {
  return !holdsMask(key) || map.has(key) ? key : (indexOf(map).spellings.get(withoutTags(key)) ?? key);
}

export function getKey<One>(map: ReadonlyMap<string, One>, key: string): One | undefined {
  return map.get(keyIn(map, key));
}

/** For a map that is being masked or read from text, where a masked key that is there already would lose its value. */
export function addKey<One>(map: Map<string, One>, key: string, value: One): void {
  if (!holdsMask(key)) map.set(key, value);
  else if (map.has(keyIn(map, key)))
    throw new ValueError('two keys of a map are the same but for what is masked as ***');
  else setKey(map, key, value);
}

export function setKey<One>(map: Map<string, One>, given: string, value: One): void {
  const key = keyIn(map, given);
  const index = indexes.get(map);
  if (index?.size === map.size && !map.has(key)) {
    index.size += 1;
    if (holdsMask(key)) index.spellings.set(withoutTags(key), key);
  }
  map.set(key, value);
}

export function deleteKey(map: Map<string, unknown>, given: string): void {
  const key = keyIn(map, given);
  const index = indexes.get(map);
  if (!map.delete(key) || index?.size !== map.size + 1) return;
  index.size -= 1;
  index.spellings.delete(withoutTags(key));
}

/** Of entries with the same key, the last one's value stays. */
export function mapFrom<One>(entries: Iterable<readonly [string, One]>): Map<string, One> {
  const map = new Map<string, One>();
  for (const [key, value] of entries) setKey(map, key, value);
  return map;
}
