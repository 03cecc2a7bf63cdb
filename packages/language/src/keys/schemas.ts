// The words of JSON Schema in which a flow file describes its inputs, its output and its signals.
import { INPUT_TYPES } from '../schemas/schema.ts';
import { DESCRIPTION } from './common.ts';
import {
  anything,
  boolean,
  either,
  integer,
  listOf,
  mapOf,
  named,
  number,
  oneOrList,
  shapeOf,
  text,
} from './shapes.ts';
import { Table } from './table.ts';

const schema = named('schema');
const count = integer(0, 1_000_000_000);

export const SCHEMA = new Table({
  type: [
    oneOrList(shapeOf({ enum: [...INPUT_TYPES, 'str', null] })),
    'Its type, or a list of the types that it may have',
  ],
  description: DESCRIPTION,
  required: [
    either(boolean, listOf(text)),
    'true if this input or property must be given, or a list of the properties that this object must have',
  ],
  default: [anything, 'Its value where none is given'],
  enum: [listOf(anything), 'The only values that it may have'],
  const: [anything, 'The only value that it may have'],
  properties: [mapOf(schema), 'A schema for each key of an object'],
  additionalProperties: [either(boolean, schema), 'false refuses other keys, and a schema checks their values'],
  items: [schema, 'The schema of each element of a list'],
  minItems: [count, 'The fewest elements'],
  maxItems: [count, 'The most elements'],
  uniqueItems: [boolean, 'Whether two equal elements are refused'],
  pattern: [text, 'An RE2 pattern that the text must contain'],
  minLength: [count, 'The fewest characters'],
  maxLength: [count, 'The most characters'],
  minimum: [number, 'The lowest number'],
  maximum: [number, 'The highest number'],
  exclusiveMinimum: [number, 'The number must be above this'],
  exclusiveMaximum: [number, 'The number must be below this'],
  anyOf: [listOf(schema), 'Schemas, of which the value must fit at least one'],
});

const hinting = (hint: string, ...words: string[]) => words.map((word) => [word, hint] as const);

/** To ignore one of these would pass values that its author means to refuse. */
export const UNSUPPORTED_WORDS: ReadonlyMap<string, string> = new Map([
  ...hinting('share a schema with a YAML anchor, as in &address and *address', '$ref', '$defs', 'definitions'),
  ...hinting('merge schemas with YAML, as in <<: *address', 'allOf'),
  ...hinting('use "anyOf"', 'oneOf', 'if', 'then', 'else'),
  ...hinting('use "pattern"', 'format'),
  ...hinting('add null to the types, as in type: [string, "null"]', 'nullable'),
  ...hinting('use "description"', 'title', 'examples', 'example', '$comment'),
  ...hinting('remove it', '$schema', '$id'),
  ...hinting('use "additionalProperties"', 'patternProperties', 'unevaluatedProperties'),
  ...hinting('use "items"', 'prefixItems', 'contains'),
  ...hinting('use "minimum", "minLength" or "minItems"', 'min'),
  ...hinting('use "maximum", "maxLength" or "maxItems"', 'max'),
]);
