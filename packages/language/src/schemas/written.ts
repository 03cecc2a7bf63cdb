import { type Node, toValue } from '../source/tree.ts';
import { conform, type Fault, type Trail } from './conform.ts';
import type { Schema } from './schema.ts';

/** The faults of a value as far as the file writes it out, each with its place there. */
export function faultsOfWritten(schema: Schema, node: Node): (Fault & { offset: number })[] {
  const { faults } = conform(schema, toValue(node), { isWritten: true });
  return faults.map((fault) => ({ ...fault, offset: nodeAt(node, fault.trail).offset }));
}

/** For a part that is missing, the nearest one around it. */
function nodeAt(node: Node, [key, ...rest]: Trail): Node {
  if (key === undefined || node.kind === 'scalar') return node;
  const part = node.kind === 'list' ? node.items[Number(key)] : node.entries.get(String(key))?.node;
  return part ? nodeAt(part, rest) : node;
}
