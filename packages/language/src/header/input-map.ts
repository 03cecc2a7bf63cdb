import { encode, suggest } from '@stepwell/expressions';
import type { Fields } from '../source/fields.ts';
import { checkNumbers } from '../source/numbers.ts';
import { isEmpty, type Node, toValue } from '../source/tree.ts';

/** Text as it stands, and the paths into `trigger` whose values go between. */
export type InputTemplate = readonly (string | { readonly path: string })[];

export type InputMap = readonly (readonly [input: string, InputTemplate])[];

const REFERENCE = /\$\{trigger\.([^${}]+)\}/;

/** The keys that gathering adds to the variable `trigger`. A batch has `events` in place of one event's data. */
export const GATHERED_FACTS = ['key', 'count'];
export const BATCH_INPUTS = [...GATHERED_FACTS, 'events'];

/** `a[0]` and `a["b"]` are `a.0` and `a.b`. */
export function toDottedPath(written: string): string {
  return written
    .trim()
    .replace(/\[["']?([^[\]"']+)["']?\]/g, '.$1')
    .replace(/^\./, '');
}

export function writtenOf(node: Node): string {
  return node.kind === 'scalar' ? node.written : encode(toValue(node));
}

export function readInputMap(trigger: Fields, read: (node: Node) => InputTemplate): InputMap {
  const entries = [...(trigger.map('input_map')?.entries ?? [])].filter(([, { node }]) => !isEmpty(node));
  // A scalar is taken as it was typed, and a list or a map as data.
  for (const [, { node }] of entries) if (node.kind !== 'scalar') checkNumbers(trigger.diagnostics, node);
  return entries.map(([input, { node }]) => [input, read(node)]);
}

/** `facts` are the keys that `trigger` will have. Any other `${…}` stays as it is written, with a warning; in a batch it is an error. */
export function readFacts({ diagnostics }: Fields, node: Node, facts: readonly string[]): InputTemplate {
  const pieces = writtenOf(node).split(REFERENCE);
  const parts = pieces.map((piece, at) => {
    const [fact = ''] = piece.split('.');
    if (at % 2 === 1 && facts.includes(fact)) return { path: piece };
    const text = at % 2 === 1 ? `\${trigger.${piece}}` : piece;
    if (text.includes('${')) {
      const hint = suggest(fact, facts) ?? `it reads \${trigger.KEY}, where KEY is one of ${facts.join(', ')}`;
      if (facts.includes('events')) diagnostics.error(node.offset, 'a batch has no such value for "input_map"', hint);
      else diagnostics.warn(node.offset, '"input_map" leaves an unknown ${…} here as it is written', hint);
    }
    return text;
  });
  return parts.filter((part) => part !== '');
}
