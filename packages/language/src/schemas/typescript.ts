// Writes a schema as a TypeScript type. Whatever a file's author wrote becomes a string literal or the text of a comment.
import { decode, Numeral, type Value } from '@stepwell/expressions';
import { type InputType, type Property, type Schema, typesOf } from './schema.ts';

/** A caller may leave out what has a default, and finds it filled in when reading. */
export type Direction = 'sent' | 'read';

export interface Member {
  readonly name: string;
  readonly type: string;
  readonly isOptional?: boolean;
  readonly description?: string;
}

export function union(types: readonly string[]): string {
  return types.includes('unknown') ? 'unknown' : [...new Set(types)].join(' | ') || 'never';
}

/** The text can neither end the comment, nor be a tag such as `@ts-ignore`. */
function comment(text: string): string[] {
  const lines = text
    .trim()
    .replaceAll('*/', '*\\/')
    .replace(/(?<![\p{L}\p{N}])@/gu, '\\@')
    .split(/\r\n|[\n\r\u0085\u2028\u2029]/);
  return lines.length === 1 ? [`/** ${lines[0]} */`] : ['/**', ...lines.map((line) => ` * ${line}`.trimEnd()), ' */'];
}

const quote = (text: string): string =>
  JSON.stringify(text).replace(
    /[\u0085\u2028\u2029]/g,
    (end) => `\\u${end.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ');

/** `others` is the type of the keys that are not listed. */
export function objectType(members: readonly Member[], others?: string): string {
  const lines = members.flatMap(({ name, type, isOptional, description }) => [
    ...(description?.trim() ? comment(description) : []),
    `${/^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name)}${isOptional ? '?' : ''}: ${type};`,
  ]);
  if (others) lines.push(`[key: string]: ${others};`);
  return lines.length > 0 ? `{\n${indent(lines.join('\n'))}\n}` : '{}';
}

function literalType(value: Value): string {
  if (value instanceof Numeral) return value.isInteger ? `${value.text}n` : 'number';
  if (Array.isArray(value)) return `readonly [${value.map(literalType).join(', ')}]`;
  if (value instanceof Map) return objectType(Array.from(value, ([name, one]) => ({ name, type: literalType(one) })));
  if (Number.isInteger(value) && !Number.isSafeInteger(value) && !String(value).includes('e')) return `${value}n`;
  return typeof value === 'string' ? quote(value) : String(value);
}

/** The SDK reads a whole number beyond the safe ones as a BigInt, so only bounds on both sides rule one out. */
function numberType({ bounds = {} }: Schema, direction: Direction): string[] {
  const isSafe = (bound: string | undefined): boolean => Math.abs(Number(bound)) <= Number.MAX_SAFE_INTEGER;
  const isBounded =
    isSafe(bounds.minimum ?? bounds.exclusiveMinimum) && isSafe(bounds.maximum ?? bounds.exclusiveMaximum);
  return direction === 'read' && isBounded ? ['number'] : ['number', 'bigint'];
}

export function toMember(property: Property, direction: Direction): Member {
  const { name, description, required, defaultJson } = property;
  const isOptional = defaultJson === undefined ? !required : direction === 'sent';
  return { name, description, isOptional, type: typeOf(property, direction) };
}

/** Listed properties get no index signature unless the schema asks for others, so that a slip in a key is caught. */
function mapType({ properties = [], additional }: Schema, direction: Direction): string {
  const members = properties.map((property) => toMember(property, direction));
  if (members.length > 0) return objectType(members, additional ? 'unknown' : undefined);
  const others = additional === false ? 'never' : typeOf(additional ?? {}, direction);
  return others === 'unknown' && direction === 'sent' ? 'object' : `Record<string, ${others}>`;
}

const TYPES: Record<InputType, (schema: Schema, direction: Direction) => string | string[]> = {
  string: () => 'string',
  number: numberType,
  integer: numberType,
  boolean: () => 'boolean',
  null: () => 'null',
  file: () => 'StoredFile',
  object: mapType,
  array: ({ items = {} }, direction) => `${direction === 'sent' ? 'Readonly' : ''}Array<${typeOf(items, direction)}>`,
};

function alternativesOf(schema: Schema, direction: Direction): string[] {
  if (schema.enumJson) return schema.enumJson.map((json) => literalType(decode(json)));
  if (schema.anyOf) return schema.anyOf.flatMap((one) => alternativesOf(one, direction));
  const types = typesOf(schema);
  return types.length > 0 ? types.flatMap((type) => TYPES[type](schema, direction)) : ['unknown'];
}

export const typeOf = (schema: Schema, direction: Direction): string => union(alternativesOf(schema, direction));
