import type { Json } from './json.ts';

export const ITEM_STATES = ['pending', 'running', 'retry_ready', 'completed', 'dead', 'cancelled'] as const;
export type ItemState = (typeof ITEM_STATES)[number];

/** A branch of a fork. Those of a fan-out are items; the others are here only so that a replay can reopen them. */
export interface ItemRow {
  run: string;
  id: number;
  /** The id of the first branch of its fork. */
  fork: number;
  parent: number | null;
  is_item: boolean;
  path: string;
  within: string | null;
  key: string;
  /** Tells it from its neighbours where an onward pass may move it. */
  digest: string | null;
  state: ItemState;
  stage: string;
  /** The stages that it has reached, a line each. */
  trail: string;
  attempts: number;
  /** A person has cancelled it or given it up as dead, so a replay takes it only by name. */
  is_given_up: boolean;
  /** Null for one that is dead only because items inside it are. */
  cause: string | null;
  error: Json | null;
  /** The position and the variables of one that failed or was cancelled. */
  parked: Json | null;
  updated_at: Date;
}

export type ItemTotal = Pick<ItemRow, 'run' | 'path' | 'trail' | 'stage' | 'state' | 'cause'> & { count: number };

export interface ItemTables {
  'stepwell.items': ItemRow;
  'stepwell.item_totals': ItemTotal;
}
