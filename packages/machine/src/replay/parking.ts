import { encode, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import type { ParkedItem } from '../protocol.ts';
import type { Branch } from '../state/branch.ts';

/** What the ledger keeps of a branch that failed or was cancelled, beside its variables. */
export type Parked = Pick<Branch, 'item' | 'place'> &
  Required<Pick<Branch, 'entry' | 'mark'>> & {
    readonly index: number;
    /** Set by a replay: the fan-outs that it takes before it goes on. */
    readonly past?: number[];
  };

/** A parked branch that a replay has chosen. */
export interface Chosen extends ParkedItem {
  parked: Parked;
  readonly variables: ValueMap;
}

export function park({ state }: Context, { id, origin, item, place, entry, mark }: Branch): string {
  return `[${JSON.stringify({ index: origin?.index, item, place, entry, mark })},${encode(state.variables.of(id))}]`;
}

export function unpark(stored: Value): { parked: Parked; variables: ValueMap } {
  const [parked, variables] = stored as [Value, ValueMap];
  return { parked: toPlain(parked) as Parked, variables };
}
