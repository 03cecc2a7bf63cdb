// Reads a schema that a file writes in JSON Schema's words.
import {
  compareNumbers,
  compilePattern,
  encode,
  exactNumber,
  isNumber,
  suggest,
  ValueError,
} from '@stepwell/expressions';
import { SCHEMA, UNSUPPORTED_WORDS } from '../keys/schemas.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import { Fields } from '../source/fields.ts';
import { checkNumbers } from '../source/numbers.ts';
import { isConstant, isEmpty, type Node, toValue } from '../source/tree.ts';
import { conform, describeFault } from './conform.ts';
import {
  type Bound,
  COUNT_BOUNDS,
  INPUT_TYPES,
  type InputType,
  NUMBER_BOUNDS,
  namesNull,
  type Property,
  type Schema,
} from './schema.ts';

/** The types that each word is for. It implies the first where the schema names none. */
const WORDS_OF_TYPES: readonly (readonly [readonly InputType[], readonly string[]])[] = [
  [['object'], ['properties', 'required', 'additionalProperties']],
  [['array'], ['items', 'minItems', 'maxItems', 'uniqueItems']],
  [['string'], ['pattern', 'minLength', 'maxLength']],
  [['number', 'integer'], NUMBER_BOUNDS],
];
const BESIDE_ALTERNATIVES = ['anyOf', 'description', 'default'];
const RANGES = [
  ['minimum', 'maximum'],
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
] as const;

const listsRequired = (fields: Fields): boolean => fields.node('required')?.kind === 'list';

/** An input, or a property of an object: something that can be left out. `path` names it in messages. */
export function readProperty(fields: Fields, name: string, path = name): Property {
  const schema = readWords(fields, path);
  const required = !listsRequired(fields) && (fields.boolean('required') ?? false);
  const preset = fields.node('default');
  if (preset && !isConstant(preset))
    fields.diagnostics.error(preset.offset, `the default of "${path}" cannot hold an expression`);
  return { name, ...schema, required, defaultJson: readDefault(fields, schema, path) };
}

/** The schema of a value that is always there, such as an element of a list. */
export function readSchema(fields: Fields, path: string): Schema {
  const only = 'only an input or a property can be left out';
  if (fields.has('required') && !listsRequired(fields))
    fields.errorAtValue('required', `"required" must list properties of "${path}"`, only);
  if (fields.has('default')) fields.errorAtKey('default', `"${path}" cannot have a default`, only);
  return readWords(fields, path);
}

export function readDefault(fields: Fields, schema: Schema, path: string): string | undefined {
  const node = fields.node('default');
  const mayBeNull = schema.type !== 'null' && namesNull(schema);
  if (!node || (isEmpty(node) && !mayBeNull)) return undefined;
  return readConstant(fields, node, schema, `the default of "${path}"`);
}

function readWords(fields: Fields, path: string): Schema {
  fields.only(SCHEMA, UNSUPPORTED_WORDS);
  const description = fields.textUnlessEmpty('description');
  const inner = (node: Node, place: string): Schema => readSchema(fieldsOf(fields, node, place), place);
  if (fields.has('anyOf')) {
    for (const word of SCHEMA.names) {
      if (!isWritten(fields, word) || BESIDE_ALTERNATIVES.includes(word)) continue;
      fields.errorAtKey(word, `"${word}" cannot stand beside "anyOf"`, 'put it in each alternative');
    }
    const anyOf = fields.list('anyOf')?.map((node) => inner(node, path));
    if (anyOf?.length === 0) fields.errorAtValue('anyOf', '"anyOf" needs at least one schema');
    return { description, anyOf: anyOf?.flatMap((one) => one.anyOf ?? one) };
  }

  const [items, additional] = [fields.node('items'), fields.node('additionalProperties')];
  const schema: Schema = {
    ...readTypes(fields),
    description,
    pattern: readPattern(fields, untrimmed(fields, 'pattern')),
    bounds: readBounds(fields),
    properties: readProperties(fields, path),
    additional:
      additional?.kind === 'scalar'
        ? fields.boolean('additionalProperties') && {}
        : additional && inner(additional, `${path}.*`),
    items: items && inner(items, `${path}[]`),
    hasUniqueItems: fields.boolean('uniqueItems') || undefined,
  };
  return { ...schema, enumJson: readChoices(fields, schema, path) };
}

function fieldsOf({ diagnostics }: Fields, node: Node, path: string): Fields {
  return fieldsOfSchema(diagnostics, node, `the schema of "${path}"`);
}

/** A type alone, as in `sku: string`, is a slip that deserves its own answer. */
export function fieldsOfSchema(diagnostics: Diagnostics, node: Node, what: string): Fields {
  if (node.kind !== 'scalar' || !INPUT_TYPES.some((type) => type === node.value))
    return new Fields(diagnostics, node, what);
  diagnostics.error(node.offset, `${what} must be a map, but is "${node.value}"`, `write {type: ${node.value}}`);
  return new Fields(diagnostics, { kind: 'map', offset: node.offset, entries: new Map() }, what);
}

/** `required: true` is about the place of a value, and says nothing of the value. */
const isWritten = (fields: Fields, word: string): boolean =>
  word === 'required' ? listsRequired(fields) : fields.has(word);

function readTypes(fields: Fields): Pick<Schema, 'type' | 'types'> {
  const node = fields.node('type');
  const written = node?.kind === 'list' ? node.items.map((item) => fields.textIn('type', item)) : fields.text('type');
  if (written?.length === 0) fields.errorAtValue('type', '"type" needs at least one type');
  const types = new Set([written ?? []].flat().flatMap((name) => readType(fields, name) ?? []));
  for (const [suited, words] of WORDS_OF_TYPES) {
    const word = words.find((one) => isWritten(fields, one));
    if (word === undefined || suited.some((type) => types.has(type))) continue;
    if (!node && types.size === 0) types.add(suited[0] as InputType);
    else if (types.size > 0)
      fields.errorAtKey(word, `"${word}" is for the type ${suited.join(' or ')}, and not ${[...types].join(' or ')}`);
  }
  if (types.size < 2) return { type: [...types][0] };
  const [type, another] = [...types].filter((one) => one !== 'null');
  return { type: another ? undefined : type, types: [...types] };
}

function readType(fields: Fields, written: string): InputType | undefined {
  // An older Sakura manual writes `str`.
  const type = written === 'str' ? 'string' : INPUT_TYPES.find((known) => known === written);
  if (type) return type;
  const hint = suggest(written, INPUT_TYPES) ?? `the types are ${INPUT_TYPES.join(', ')}`;
  return fields.errorAtValue('type', `unknown type "${written}"`, hint);
}

export function readPattern(fields: Fields, pattern: string | undefined): string | undefined {
  try {
    return pattern !== undefined && compilePattern(pattern) ? pattern : undefined;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return fields.errorAtKey('pattern', error.message);
  }
}

/** A space at either end of a pattern counts. */
function untrimmed(fields: Fields, key: string): string | undefined {
  const [node, text] = [fields.node(key), fields.text(key)];
  return node?.kind === 'scalar' && text !== undefined && !node.isBlock ? node.written : text;
}

function readBounds(fields: Fields): Schema['bounds'] {
  const bounds: Partial<Record<Bound, string>> = {};
  for (const word of NUMBER_BOUNDS) {
    const node = fields.node(word);
    const bound = fields.parsed(word, 'a number', () => [toValue(node as Node)].find(isNumber));
    if (bound !== undefined) bounds[word] = encode(bound);
  }
  for (const word of COUNT_BOUNDS) {
    const bound = SCHEMA.read(fields, word);
    if (bound !== undefined) bounds[word] = String(bound);
  }
  for (const [low, high] of RANGES) {
    const [least, most] = [bounds[low], bounds[high]];
    if (least && most && compareNumbers(exactNumber(least), exactNumber(most)) > 0)
      fields.errorAtKey(low, `"${low}" is above "${high}"`);
  }
  return Object.keys(bounds).length > 0 ? bounds : undefined;
}

function readProperties(fields: Fields, path: string): Property[] | undefined {
  const declared = fields.map('properties')?.entries;
  const listed = listsRequired(fields) ? fields.list('required') : undefined;
  const required = new Map(listed?.map((node) => [fields.textIn('required', node), node]));
  if (!declared) return listed && Array.from(required.keys(), (name) => ({ name, required: true }));

  for (const [name, { offset }] of required) {
    if (declared.has(name)) continue;
    const hint = suggest(name, declared.keys()) ?? 'add it to "properties"';
    fields.diagnostics.error(offset, `"${path}" has no property "${name}"`, hint);
  }
  return Array.from(declared, ([name, { node }]) => {
    const own = fieldsOf(fields, node, `${path}.${name}`);
    const property = readProperty(own, name, `${path}.${name}`);
    if (required.has(name) && !property.required && own.has('required') && !listsRequired(own))
      own.errorAtValue('required', `"${name}" is in the "required" list of "${path}"`);
    return { ...property, required: property.required || required.has(name) };
  });
}

function readChoices(fields: Fields, schema: Schema, path: string): string[] | undefined {
  const only = fields.node('const');
  if (only && fields.has('enum')) fields.errorAtKey('const', '"const" cannot stand beside "enum"');
  const choices = only ? [only] : fields.list('enum');
  return choices?.map((node) => readConstant(fields, node, schema, `a choice of "${path}"`));
}

function readConstant({ diagnostics }: Fields, node: Node, schema: Schema, what: string): string {
  const isText = schema.type === 'string' && node.kind === 'scalar' && !(isEmpty(node) && namesNull(schema));
  // A declared type says whether text or a number is meant.
  if (schema.type === undefined || node.kind !== 'scalar') checkNumbers(diagnostics, node);
  const { value, faults } = conform(schema, isText ? node.written : toValue(node));
  for (const fault of faults) diagnostics.error(node.offset, describeFault(what, fault));
  return encode(value);
}
