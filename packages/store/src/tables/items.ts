import { ITEM_STATES } from '@stepwell/contract/vocabulary';
import {
  bigint,
  boolean,
  defaulted,
  integer,
  json,
  nullable,
  oneOf,
  pick,
  type Row,
  text,
  timestamp,
  uuid,
} from './columns.ts';

export type ItemState = (typeof ITEM_STATES)[number];

/** A branch of a fork. Those of a fan-out are items; the others are here only so that a replay can reopen them. */
const ITEM = {
  run: uuid,
  id: bigint,
  /** The id of the first branch of its fork. */
  fork: bigint,
  parent: nullable(bigint),
  is_item: boolean,
  path: text,
  within: nullable(text),
  key: text,
  /** A digest of its element, by which an onward pass finds it again if the list has changed. */
  digest: nullable(text),
  state: defaulted(oneOf(ITEM_STATES)),
  stage: text,
  /** The stages that it has reached, a line each. */
  trail: defaulted(text),
  attempts: defaulted(integer),
  /** A person has cancelled it or given it up as dead, so a replay takes it only by name. */
  is_given_up: defaulted(boolean),
  /** Null for one that is dead only because items inside it are. */
  cause: nullable(text),
  error: nullable(json),
  /** The position and the variables of one that failed or was cancelled. */
  parked: nullable(json),
  /** What a completed item adds to the `result` of a fan-out over rows. */
  result: nullable(json),
  updated_at: defaulted(timestamp),
};
export type ItemRow = Row<typeof ITEM>;

const TOTAL = { ...pick(ITEM, 'run', 'path', 'stage', 'cause'), trail: text, state: oneOf(ITEM_STATES), count: bigint };
export type ItemTotal = Row<typeof TOTAL>;

export const ITEM_TABLES = { items: ITEM, item_totals: { ...TOTAL, digest: text } };
