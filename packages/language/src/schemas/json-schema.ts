// Writes schemas out as standard JSON Schema, for the callers of a workflow.
import { decode, type Value, type ValueMap } from '@stepwell/expressions';
import type { Input, Program } from '../program.ts';
import { type Schema, typesOf } from './schema.ts';

const FILE = 'The handle that storing a file gives';

function mapOf(entries: Record<string, Value | undefined>): ValueMap {
  return new Map(Object.entries(entries).filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

export function toJsonSchema(schema: Schema): ValueMap {
  const { description, defaultJson, enumJson, pattern, bounds = {}, properties, additional, items, anyOf } = schema;
  const types = [...new Set(typesOf(schema).map((type) => (type === 'file' ? 'object' : type)))];
  // One with a default can be left out.
  const required = properties?.flatMap((one) => (one.required && one.defaultJson === undefined ? one.name : []));
  return mapOf({
    type: types.length > 1 ? types : types[0],
    description: schema.type === 'file' ? [description, FILE].filter(Boolean).join('. ') : description,
    default: defaultJson === undefined ? undefined : decode(defaultJson),
    enum: enumJson?.map(decode),
    pattern,
    ...Object.fromEntries(Object.entries(bounds).map(([word, bound]) => [word, decode(bound)])),
    properties: properties && new Map(properties.map((one) => [one.name, toJsonSchema(one)])),
    required: required?.length ? required : undefined,
    additionalProperties: additional && toJsonSchema(additional),
    items: items && toJsonSchema(items),
    uniqueItems: schema.hasUniqueItems,
    anyOf: anyOf?.map(toJsonSchema),
  });
}

/** All of a workflow's inputs, as the one object that a caller gives. It holds no masked input's default. */
export function schemaOfInputs({ inputs, hasLooseInputs, maskedInputs }: Program): Schema {
  const shown = (input: Input): Input => {
    const { name, type, min, max, defaultJson } = input;
    // A job file's bounds on a text count its bytes, for which JSON Schema has no word.
    const range = Object.entries(type === 'number' ? { minimum: min, maximum: max } : {});
    const bounds = range.flatMap(([word, bound]) => (bound === undefined ? [] : [[word, String(bound)]]));
    return {
      ...input,
      bounds: input.bounds ?? Object.fromEntries(bounds),
      required: input.required && defaultJson === undefined,
      defaultJson: maskedInputs?.includes(name) ? undefined : defaultJson,
    };
  };
  if (inputs.length === 0) return { type: 'object' };
  return { type: 'object', properties: inputs.map(shown), additional: hasLooseInputs ? {} : false };
}
