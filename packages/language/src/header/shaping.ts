// The keys with which an event trigger or a webhook filters and gathers what it hears.
import { DEFAULT_LIMITS, type Expression, walk } from '@stepwell/expressions';
import { MAX_DURATION_MS } from '../duration.ts';
import { ExpressionReader } from '../flow/expressions.ts';
import { BATCH, DEBOUNCE } from '../keys/triggers.ts';
import type { Fields } from '../source/fields.ts';
import { readSeveral } from './workflow-names.ts';

/** How events wait to start one run together. Without a `key`, all of a trigger's events do. */
export type Gather = { readonly key?: Expression } & (
  | { readonly kind: 'debounce'; readonly forMs: number; readonly maxMs: number }
  | { readonly kind: 'batch'; readonly size: number; readonly withinMs: number }
);

export interface Shaping {
  /** Each path must have one of its values. */
  readonly when?: readonly (readonly [path: string, values: readonly string[]])[];
  /** A `when` that is written as an expression. */
  readonly condition?: Expression;
  readonly gather?: Gather;
}

/** What a kind of trigger lets these keys read. */
export interface Readables {
  readonly variables: readonly string[];
  readonly hint: string;
  /** The whole path for one that a `when` has as a key. */
  pathOf(written: string): string;
}

const DEFAULT_BATCH_SIZE = 100;
/** Without a `max`, a steady stream would put its run off for ever. This many times `for` is the default. */
const DEFAULT_WAITS = 10;

/** `ownerOf` gives the map in which a key stands. */
export function readShaping(ownerOf: (key: string) => Fields, readables: Readables): Shaping {
  const [debounce, batch] = [ownerOf('debounce'), ownerOf('batch')];
  if (debounce.has('debounce') && batch.has('batch'))
    batch.errorAtKey('batch', 'a trigger takes "debounce" or "batch", not both');
  const gather = readDebounce(debounce, readables) ?? readBatch(batch, readables);
  return { ...readWhen(ownerOf('when'), readables), ...(gather && { gather }) };
}

function readExpression(fields: Fields, key: 'when' | 'key', { variables, hint }: Readables): Expression {
  const reader = new ExpressionReader(fields.diagnostics, DEFAULT_LIMITS);
  const expression = key === 'when' ? reader.readNonText(fields.node(key), key) : reader.read(fields.node(key));
  walk(expression, (part) => {
    if (part.kind !== 'variable' || variables.includes(part.name)) return;
    const offset = reader.variableOffsets.get(part) ?? fields.offset;
    fields.diagnostics.error(offset, `"${key}" can read only ${variables.join(', ')}, not "${part.name}"`, hint);
  });
  return expression;
}

function readWhen(owner: Fields, readables: Readables): Shaping {
  const node = owner.node('when');
  if (node?.kind === 'scalar' && typeof node.value === 'string')
    return { condition: readExpression(owner, 'when', readables) };
  const when = owner.map('when');
  if (!when) return {};
  const readValues = (key: string): string[] => readSeveral(when, key, 'text', (written) => written) ?? [];
  return { when: Array.from(when.entries.keys(), (key) => [readables.pathOf(key), readValues(key)]) };
}

function readKey(fields: Fields, readables: Readables): Expression | undefined {
  const written = fields.text('key');
  if (written === undefined) return undefined;
  if (!written.includes('${')) return fields.errorAtValue('key', '"key" is the same for every event', readables.hint);
  return readExpression(fields, 'key', readables);
}

function readDebounce(owner: Fields, readables: Readables): Gather | undefined {
  const fields = owner.map('debounce')?.only(DEBOUNCE);
  if (!fields) return undefined;
  const forMs = fields.durationMs('for') ?? 0;
  const maxMs = fields.durationMs('max') ?? Math.min(forMs * DEFAULT_WAITS, MAX_DURATION_MS);
  if (maxMs < forMs) fields.errorAtValue('max', '"max" must be at least as long as "for"');
  return { kind: 'debounce', key: readKey(fields, readables), forMs, maxMs };
}

function readBatch(owner: Fields, readables: Readables): Gather | undefined {
  const fields = owner.map('batch')?.only(BATCH);
  if (!fields) return undefined;
  const size = BATCH.read(fields, 'size') ?? DEFAULT_BATCH_SIZE;
  return { kind: 'batch', key: readKey(fields, readables), size, withinMs: fields.durationMs('within') ?? 0 };
}
