import { encode, fromPlain, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Branch, Mark } from '../state/branch.ts';
import { pack, unpack } from './packing.ts';

/** What the ledger keeps of a branch that failed or was cancelled, beside its variables. */
export type Parked = Pick<Branch, 'item' | 'place'> &
  Required<Pick<Branch, 'entry' | 'mark'>> & {
    readonly index: number;
    /** The onward pass that it stopped in. A later pass over its fork puts this position out of date. */
    readonly pass?: number;
    /** Set by a replay: the fan-outs that it takes before it goes on. */
    readonly past?: number[];
  };

/** A branch that the ledger keeps, and that a replay is asked for. */
export interface ParkedItem {
  readonly fork: number;
  readonly path: Path;
  readonly isDead: boolean;
  readonly parkedJson: string;
}

export interface Chosen extends Omit<ParkedItem, 'parkedJson'> {
  parked: Parked;
  /** Its mark before any rewind. */
  readonly stopped: Mark;
  readonly variables: ValueMap;
}

export function park({ state }: Context, { id, origin, item, place, entry, mark }: Branch): string {
  return `[${JSON.stringify({ index: origin?.index, pass: state.header.pass?.number, item, place, entry, mark })},${encode(state.variables.of(id))}]`;
}

export function markOfParked(parkedJson: string): Mark {
  return (JSON.parse(parkedJson) as [Parked])[0].mark;
}

/** An item as it waits in HIDDEN.reopened: a pair in the list of a record, which makes three levels. `unpark` reads it. */
export const toReopened = ({ parked, variables }: Chosen): Value => [fromPlain(parked), pack(variables, 3)];

export function unpark(stored: Value): { parked: Parked; variables: ValueMap } {
  const [parked, variables] = stored as [Value, Value];
  return { parked: toPlain(parked) as Parked, variables: unpack(variables) };
}
