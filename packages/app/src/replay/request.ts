import type { Definition, Manner, Scope } from '@stepwell/engine';
import type { Db } from '@stepwell/store';
import type { ItemName } from '../ledger/item-names.ts';

export interface ItemChoice {
  readonly items?: readonly ItemName[];
  readonly stage?: string;
  readonly cause?: string;
  /** A `parallel` step's path or name. */
  readonly fanOut?: string;
}

export interface ReplayRequest extends Pick<Manner, 'mode' | 'isInPlace'> {
  /** Chooses items. Without it, all that failed is replayed. */
  readonly filter?: ItemChoice;
  /** A corrected version of the workflow. */
  readonly definition?: Definition;
  readonly rewind?: string;
  /** New values for variables of the one chosen item, as a JSON object. */
  readonly setJson?: string;
  /** The id of a plan. The replay is refused if it would now do more. */
  readonly plan?: string;
  /** The runs were chosen by their status, so one that is not to be replayed by itself is left out and is no fault. */
  readonly isBulk?: boolean;
  /** How long ago it was asked for. The same replay that was under way at any time since counts as this one. */
  readonly ageMs?: number;
  /** The only workflows whose runs the caller may reopen. */
  readonly scope?: Scope;
  /** Done in the transaction that reopens the runs, if there are any. It is told which chosen runs do not go on. */
  alongside?(db: Db, leftOut: ReadonlyMap<string, string>): Promise<void>;
}

export function filterOf({ filter }: ReplayRequest): ItemChoice | undefined {
  return Object.values(filter ?? {}).some((part) => part !== undefined) ? filter : undefined;
}
