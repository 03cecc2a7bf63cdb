// The words of a schema that judge a value as a whole. A JSON Schema library would need the value as plain objects, which
// rounds long numbers, and would run users' patterns on an engine that backtracks.
import {
  compareNumbers,
  compilePattern,
  decode,
  describe,
  encode,
  exactNumber,
  fileOf,
  isContainer,
  isNumber,
  isWhole,
  shorten,
  type Value,
  withoutTags,
  withoutWholeFloats,
} from '@stepwell/expressions';
import { type Bound, type InputType, type Schema, typesOf } from './schema.ts';

const TYPES: Record<InputType, { name: string; admits(value: Value): boolean }> = {
  string: { name: 'text', admits: (value) => typeof value === 'string' },
  number: { name: 'a number', admits: isNumber },
  integer: { name: 'a whole number', admits: isWhole },
  boolean: { name: 'true or false', admits: (value) => typeof value === 'boolean' },
  object: { name: 'a JSON object', admits: (value) => value instanceof Map },
  array: { name: 'a JSON array', admits: Array.isArray },
  file: { name: 'a file', admits: (value) => fileOf(value) !== undefined },
  null: { name: 'null', admits: (value) => value === null },
};

type Measure = (value: Value) => Value | undefined;

const itself: Measure = (value) => (isNumber(value) ? value : undefined);
const elements: Measure = (value) => (Array.isArray(value) ? value.length : undefined);
const characters: Measure = (value) =>
  typeof value === 'string' ? withoutTags(value).replace(/[\u{10000}-\u{10ffff}]/gu, '_').length : undefined;

/** Each with the signs of `measure - bound` that it admits. */
const BOUNDS: Record<Bound, readonly [measure: Measure, signs: readonly number[], wanted: string, unit?: string]> = {
  minimum: [itself, [0, 1], 'at least'],
  maximum: [itself, [-1, 0], 'at most'],
  exclusiveMinimum: [itself, [1], 'above'],
  exclusiveMaximum: [itself, [-1], 'below'],
  minLength: [characters, [0, 1], 'at least', 'character'],
  maxLength: [characters, [-1, 0], 'at most', 'character'],
  minItems: [elements, [0, 1], 'at least', 'element'],
  maxItems: [elements, [-1, 0], 'at most', 'element'],
};

/** The same for equal values, whatever the order of their keys. */
export function identityOf(value: Value): string {
  if (!isContainer(value)) return withoutTags(encode(withoutWholeFloats(value)));
  if (Array.isArray(value)) return `[${value.map(identityOf)}]`;
  return `{${Array.from(value, ([key, element]) => `${encode(key)}:${identityOf(element)}`).sort()}}`;
}

const prepared = new WeakMap<Schema, { choices?: Set<string>; pattern?: ReturnType<typeof compilePattern> }>();

/** One schema judges every element of a list, so this is done once. */
function prepare(schema: Schema) {
  const { enumJson, pattern } = schema;
  const known = prepared.get(schema) ?? {
    choices: enumJson && new Set(enumJson.map((json) => identityOf(decode(json)))),
    pattern: pattern === undefined ? undefined : compilePattern(pattern),
  };
  prepared.set(schema, known);
  return known;
}

export const show = (value: Value, isMasked = false): string =>
  isContainer(value) || isMasked ? describe(value) : shorten(withoutTags(encode(value)), 60);

export const nameTypes = (types: readonly InputType[]): string => types.map((type) => TYPES[type].name).join(' or ');

export function hasType(schema: Schema, value: Value): boolean {
  const types = typesOf(schema);
  return types.length === 0 || types.some((type) => TYPES[type].admits(value));
}

export const isChoice = (schema: Schema, value: Value): boolean =>
  prepare(schema).choices?.has(identityOf(value)) ?? true;

/** Completes a sentence that starts with the value's name. Of a masked value it tells only the type. */
export function faultOfWhole(schema: Schema, value: Value, isMasked = false): string | undefined {
  const { enumJson = [], pattern, bounds = {}, types } = schema;
  const refuse = (wanted: string): string => `must ${wanted}, but is ${show(value, isMasked)}`;
  if (!hasType(schema, value)) return refuse(`be ${nameTypes(typesOf(schema))}`);
  if (!isChoice(schema, value))
    return refuse(`be ${enumJson.length > 1 ? 'one of ' : ''}${shorten(enumJson.join(', '), 1000)}`);
  const isMatched = pattern !== undefined && (!types || typeof value === 'string');
  if (isMatched && !prepare(schema).pattern?.test(withoutTags(String(value)))) return refuse(`match ${pattern}`);
  for (const [word, bound] of Object.entries(bounds)) {
    const [measure, signs, wanted, unit] = BOUNDS[word as Bound];
    const size = measure(value);
    if (!isNumber(size) || signs.includes(Math.sign(compareNumbers(size, exactNumber(bound))))) continue;
    if (!unit) return refuse(`be ${wanted} ${bound}`);
    return `must have ${wanted} ${bound} ${unit}${bound === '1' ? '' : 's'}${isMasked ? '' : `, but has ${size}`}`;
  }
  return undefined;
}
