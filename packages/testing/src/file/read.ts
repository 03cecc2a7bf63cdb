import { suggest, type Value } from '@stepwell/expressions';
import { checkNumbers, type Diagnostics, Fields, type Node, toValue } from '@stepwell/language';
import { z } from 'zod';

interface Reading {
  readonly diagnostics: Diagnostics;
  readData(node: Node): Value;
}

const sources = new WeakMap<object, Fields>();

/** The YAML map that an object was read from. */
export function sourceOf(read: object): Fields {
  const fields = sources.get(read);
  if (!fields) throw new Error('this was not read from a file');
  return fields;
}

/**
 * Reads a tree as a schema describes it, reporting each fault at its place and leaving that part out. Where the schema
 * takes anything, the result is a workflow's value, whose maps keep their order.
 */
export function readAs<T>(schema: z.ZodType<T>, node: Node, reading: Reading): T | undefined {
  return read(schema, node, 'the file', reading) as T | undefined;
}

function read(schema: z.core.$ZodType, node: Node, what: string, reading: Reading): unknown {
  const { diagnostics } = reading;
  const inner = (part: z.core.$ZodType, child = node, name = what): unknown => read(part, child, name, reading);
  if (schema instanceof z.ZodOptional) return inner(schema.unwrap());
  if (schema instanceof z.ZodNullable) return toValue(node) === null ? null : inner(schema.unwrap());
  if (schema instanceof z.ZodUnknown) {
    checkNumbers(diagnostics, node);
    return reading.readData(node);
  }
  if (schema instanceof z.ZodObject) return readObject(schema, node, reading);
  if (schema instanceof z.ZodUnion) {
    const [scalar = schema, map = schema] = schema.options;
    return inner(node.kind === 'map' ? map : scalar);
  }
  if (schema instanceof z.ZodRecord) {
    const { entries } = new Fields(diagnostics, node, what);
    return Object.fromEntries(
      Array.from(entries, ([key, one]) => [key, inner(schema.valueType, one.node, `"${key}"`)]),
    );
  }
  if (!(schema instanceof z.ZodArray)) return readScalar(schema, node, what, diagnostics);
  if (node.kind !== 'list')
    return diagnostics.error(node.offset, `${what} must be a list`, 'start each entry with "- "');
  return node.items.map((item) => inner(schema.element, item, `each of ${what}`)).filter((one) => one !== undefined);
}

function readObject(schema: z.ZodObject, node: Node, reading: Reading): object | undefined {
  const { diagnostics } = reading;
  const keys = Object.keys(schema.shape);
  const required = keys.filter((key) => !(schema.shape[key] instanceof z.ZodOptional));
  const fields = new Fields(diagnostics, node, schema.meta()?.title ?? 'this').only({ names: keys, required });
  const object: Record<string, unknown> = {};
  for (const key of keys) {
    const child = fields.node(key);
    const part = child && read(schema.shape[key], child, `"${key}"`, reading);
    if (part !== undefined) object[key] = part;
  }
  sources.set(object, fields);
  return required.every((key) => key in object) ? object : undefined;
}

function readScalar(schema: z.core.$ZodType, node: Node, what: string, diagnostics: Diagnostics): unknown {
  const written = node.kind === 'scalar' && node.value !== null ? node.written : undefined;
  // What is read from text gets it as it was typed, so that 1.10 stays 1.10.
  const { data, error } = z.safeParse(schema, schema instanceof z.ZodPipe ? written : toValue(node));
  if (!error) return data;
  const words = schema instanceof z.ZodEnum ? schema.options.map(String) : undefined;
  const wanted = words ? `one of ${words.join(', ')}` : error.issues[0]?.message;
  const found = node.kind === 'scalar' ? (JSON.stringify(written) ?? 'nothing') : `a ${node.kind}`;
  return diagnostics.error(
    node.offset,
    `${what} must be ${wanted}, but is ${found}`,
    suggest(written ?? '', words ?? []),
  );
}
