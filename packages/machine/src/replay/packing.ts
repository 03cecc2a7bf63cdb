// A record that a replay keeps in a variable may hold other variables, and so it adds levels to values that may already
// be as deep as a value can be. Such variables go into the record as JSON text, which has no depth.
import { decode, encode, sizeOf, type Value, ValueError, type ValueMap } from '@stepwell/expressions';

/** `depth` is the number of lists and maps around the variables' map in its record. */
export function pack(variables: ValueMap, depth: number): Value {
  try {
    sizeOf(variables, undefined, depth);
    return variables;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return encode(variables);
  }
}

export const unpack = (packed: Value = null): ValueMap =>
  (typeof packed === 'string' ? decode(packed) : packed) as ValueMap;
