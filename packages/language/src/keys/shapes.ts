// What the value of a key can be.
import type { Fields } from '../source/fields.ts';

/** Draft-07, which editors' YAML servers understand best. */
export interface JsonSchema {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly JsonSchema[];
  readonly description?: string;
  readonly [keyword: string]: unknown;
}

export interface Shape {
  /** A lenient file has null for what is not set, and YAML 1.1's `yes` and `no`. */
  toSchema(isLenient: boolean): JsonSchema;
}

/** A shape with a range or a choice of words. It reads the value too, so that those are written once. */
export interface Readable<T> extends Shape {
  read(fields: Fields, key: string): T | undefined;
}

export const shapeOf = (schema: JsonSchema): Shape => ({ toSchema: () => schema });

export const anything = shapeOf({});
/** A number or a boolean counts as the text that was typed. */
export const text = shapeOf({ type: ['string', 'number', 'boolean'] });
export const nothing = shapeOf({ type: 'null' });
export const emptyText = shapeOf({ enum: [''] });
export const number = shapeOf({ type: 'number' });
export const minutes = shapeOf({ type: 'number', exclusiveMinimum: 0 });
export const expression = shapeOf({ type: 'string', pattern: '\\$\\{' });
export const rate = shapeOf({ type: 'string', pattern: '^\\s*[\\d.]+\\s*/' });
export const duration = shapeOf({
  type: ['string', 'number'],
  minimum: 0,
  pattern: '^\\s*([\\d.]+|([\\d.]+\\s*(ns|us|µs|ms|s|m|h|d)\\s*)+)$',
});

export const matching = ({ source }: RegExp): Shape => shapeOf({ ...text.toSchema(false), pattern: source });

export const boolean: Shape = {
  toSchema: (isLenient) =>
    isLenient
      ? { type: ['boolean', 'string'], pattern: '^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|true|false)$' }
      : { type: 'boolean' },
};

export function integer(minimum: number, maximum: number): Readable<number> {
  return {
    toSchema: () => ({ type: 'integer', minimum, maximum }),
    read: (fields, key) => fields.integer(key, minimum, maximum),
  };
}

export function oneOf<const Word extends string>(words: readonly Word[]): Readable<Word> {
  return { toSchema: () => ({ enum: words }), read: (fields, key) => fields.oneOf(key, words) };
}

export function listOf(item: Shape): Shape {
  return { toSchema: (isLenient) => ({ type: 'array', items: item.toSchema(isLenient) }) };
}

/** A map whose keys the file chooses. */
export function mapOf(value: Shape, names?: RegExp): Shape {
  return {
    toSchema: (isLenient) => ({
      type: ['object', 'null'],
      propertyNames: names && { pattern: names.source },
      additionalProperties: (isLenient ? either(value, nothing) : value).toSchema(isLenient),
    }),
  };
}

export const oneOrList = (item: Shape): Shape => either(item, listOf(item));

/** Any of these, which are of different types. It is read as the first. */
export function either<First extends Shape>(
  first: First,
  ...others: Shape[]
): Shape & Pick<First, keyof First & 'read'> {
  return { ...first, toSchema: (isLenient) => union([first, ...others].map((shape) => shape.toSchema(isLenient))) };
}

/** A keyword of one type passes the values of the others, and editors explain one schema's fault better than a union's. */
function union(schemas: readonly JsonSchema[]): JsonSchema {
  if (schemas.some((schema) => Object.keys(schema).length === 0)) return {};
  if (!schemas.every(({ type }) => type)) return { anyOf: schemas };
  return Object.assign({}, ...schemas, { type: [...new Set(schemas.flatMap(({ type }) => type))] });
}

/** One of the `definitions` of the workflow's schema, which is how a step holds steps. */
export function named(name: string): Shape {
  // Draft-07 ignores what stands beside a `$ref`, such as a description.
  return shapeOf({ allOf: [{ $ref: `#/definitions/${name}` }] });
}

/** A map whose other keys are passed on, or passed over. */
export function open(table: Shape): Shape {
  return { toSchema: (isLenient) => ({ ...table.toSchema(isLenient), additionalProperties: true }) };
}

export const having = (key: string, value?: JsonSchema): JsonSchema => ({
  type: 'object',
  required: [key],
  properties: value && { [key]: value },
});

/** `test` is a schema that picks between two shapes. */
export function choose(test: JsonSchema, yes: Shape, no?: Shape): Shape {
  // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
  return { toSchema: (isLenient) => ({ if: test, then: yes.toSchema(isLenient), else: no?.toSchema(isLenient) }) };
}

/** A map whose `type` says which of the keys of `all` it has. */
export function byType(all: Shape, variants: Readonly<Record<string, Shape>>): Shape {
  const cases = Object.entries(variants).map(([type, shape]) => choose(having('type', { const: type }), shape));
  return {
    toSchema: (isLenient) => ({ ...all.toSchema(isLenient), allOf: cases.map((one) => one.toSchema(isLenient)) }),
  };
}
