import { type Expression, encode, literal, suggest } from '@stepwell/expressions';
import { GRAPH_INPUT, GRAPH_INPUT_TYPES, GRAPH_OUTPUT } from '../keys/graph.ts';
import type { Table } from '../keys/table.ts';
import type { Input } from '../program.ts';
import type { InputType } from '../schemas/schema.ts';
import { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import type { Outline } from './outline.ts';
import { dataOf, type Texts } from './texts.ts';

function readInputType(fields: Fields): InputType | undefined {
  const written = fields.text('type') ?? 'string';
  const type = GRAPH_INPUT_TYPES.find((known) => known === written);
  if (type) return type === 'list' ? 'array' : type;
  const hint = suggest(written, GRAPH_INPUT_TYPES) ?? `the types are ${GRAPH_INPUT_TYPES.join(', ')}`;
  return fields.errorAtValue('type', `unknown type "${written}"`, hint);
}

/** The entries of a list of maps with a `name`. */
function readNamed(root: Fields, key: string, keys: Table): [name: string, Fields][] {
  const seen = new Set<string>();
  return (root.list(key) ?? []).flatMap((node): [string, Fields][] => {
    const fields = new Fields(root.diagnostics, node, `an entry of "${key}"`).only(keys);
    const name = fields.text('name');
    if (name === undefined) return [];
    if (seen.has(name)) fields.errorAtKey('name', `"${name}" is listed twice`);
    seen.add(name);
    return [[name, fields]];
  });
}

/** An input's type says only how the command line reads it. */
export function readInputs(root: Fields): Input[] {
  return readNamed(root, 'inputs', GRAPH_INPUT).map(([name, fields]) => {
    const preset = fields.node('default');
    return {
      name,
      type: readInputType(fields),
      description: fields.textUnlessEmpty('description'),
      required: (fields.boolean('required') ?? true) && !preset,
      defaultJson: preset && encode(dataOf(root.diagnostics, preset)),
    };
  });
}

/** Undefined where the file declares none. */
export function readOutputs(root: Fields, texts: Texts, outline: Outline): Expression | undefined {
  const node = root.node('outputs');
  if (node?.kind === 'map') return node.entries.size > 0 ? texts.value(node, 'output') : undefined;
  const read = (source: Node | undefined): Expression => {
    const path = source?.kind === 'scalar' ? /^([^\s.${}]+)(\.[^\s${}]+)$/.exec(source.written.trim()) : null;
    const isPath = path && (outline.byId.has(path[1] ?? '') || path[1] === 'inputs');
    if (source && isPath) return texts.read(source, 'lookUp', `\${${path[0]}}`);
    return source ? texts.value(source, 'output') : literal(null);
  };
  const entries = readNamed(root, 'outputs', GRAPH_OUTPUT).map(
    ([name, fields]) => [literal(name), read(fields.node('source'))] as const,
  );
  return entries.length > 0 ? { kind: 'map', entries } : undefined;
}
