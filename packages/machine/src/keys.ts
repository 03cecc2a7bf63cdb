import { describe, isNumber, shorten, type Value, ValueError, withoutTags } from '@stepwell/expressions';
import { isPrintable } from '@stepwell/language';

const MAX_KEY_BYTES = 2048;

/** A key stands in lists, indexes and terminals, so it is short and printable. `owner` is as in "an item's". */
export function toKey(value: Value, owner: string): string {
  if (typeof value !== 'string' && !isNumber(value)) {
    throw new ValueError(`${owner} "key" must be text or a number, but is ${describe(value)}`);
  }
  const key = withoutTags(String(value));
  if (key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES && isPrintable(key)) return key;
  const found = JSON.stringify(shorten(key, 60));
  throw new ValueError(`${owner} "key" is 1 to ${MAX_KEY_BYTES} bytes of printable text, which ${found} is not`);
}

export function duplicateKey(key: string): ValueError {
  return new ValueError(`two items have the key "${key}"; "onDuplicate: skip" would keep the first`);
}
