import { ValueError } from './errors.ts';
import type { Key } from './values/edit.ts';
import { getKey } from './values/keys.ts';
import { Numeral } from './values/numeral.ts';
import { rowsOf } from './values/rows.ts';
import { shorten } from './values/text.ts';
import { describe, type Value } from './values/value.ts';

export function toKey(key: Value): Key {
  if (typeof key === 'string' || typeof key === 'number') return key;
  if (key instanceof Numeral) return key.text;
  throw new ValueError(`a key is text or a number, not ${describe(key)}`);
}

/** `base[key]`. It reads only a value's own content, and gives null for a key or an index that is not there. */
export function member(base: Value, key: Key): Value {
  if (base instanceof Map) {
    const value = getKey(base, String(key));
    if (value !== undefined || !rowsOf(base)) return value ?? null;
    throw new ValueError(
      `cannot read "${shorten(String(key), 60)}" of rows, which have a "length"; "for" and "parallel" read each row`,
    );
  }
  if (Array.isArray(base) || typeof base === 'string') {
    if (key === 'length') return base.length;
    if (typeof key === 'number' || /^\d+$/.test(key)) return base[Number(key)] ?? null;
  }
  const hint = typeof base === 'string' ? '; if the text is JSON, read it with json.decode first' : '';
  throw new ValueError(`cannot read "${shorten(String(key), 60)}" of ${describe(base)}${hint}`);
}
