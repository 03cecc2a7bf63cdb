import { encode, type Value } from '@stepwell/expressions';
import type { Diagnostics } from './diagnostics.ts';
import type { Node, ScalarNode } from './tree.ts';

/** How postcodes, telephone numbers, commit ids and addresses are written, each with what YAML would do to it. */
const LOOKALIKES: readonly (readonly [RegExp, (written: string) => string])[] = [
  [/^[+-]?0\d/, (written) => `drop the leading zero of ${written}`],
  [/^\+/, (written) => `drop the plus sign of ${written}`],
  // `1e3` is a number as people write one, and so is anything with a point or a signed exponent.
  [/^(?![1-9]e[1-9]?\d$)\d+e\d+$/i, (written) => `read the "e" of ${written} as a power of ten`],
  [/^0[xo]/, (written) => `turn ${written} into a decimal number`],
];

export const quotingHint = (written: string, value: Value): string =>
  `write "${written}" for text, or ${encode(value)} for the number`;

/** Refuses a scalar that is read as a number, but is written as text would be. Says whether it passed. */
export function checkNumber(diagnostics: Diagnostics, node: ScalarNode, value: Value = node.value): boolean {
  const { offset, written } = node;
  if (value === null || typeof value === 'string') return true;
  const [, change] = LOOKALIKES.find(([pattern]) => pattern.test(written)) ?? [];
  if (change) diagnostics.error(offset, `YAML would ${change(written)}`, quotingHint(written, value));
  return !change;
}

/** Checks every number in a node that is taken as data. */
export function checkNumbers(diagnostics: Diagnostics, node: Node): void {
  if (node.kind === 'scalar') checkNumber(diagnostics, node);
  else if (node.kind === 'list') for (const item of node.items) checkNumbers(diagnostics, item);
  else for (const entry of node.entries.values()) checkNumbers(diagnostics, entry.node);
}
