import type { Path } from '@stepwell/language';
import type { Failure } from '../failure.ts';
import type { Drawn } from '../journal/records.ts';
import type { TaskId } from '../protocol.ts';
import type { BranchId } from './branch.ts';

/** The carriers of a fan-out's batches, by how far they have come. */
export interface Batches {
  /** By the step, and for items that were cut off together also by their batch's key. */
  readonly open: Record<string, BranchId>;
  readonly due: BranchId[];
  sent: number;
  readonly ended: BranchId[];
  /** The items that have given up their slots while they are in a batch. */
  waiting: number;
  /** What the variables of the items in batches take. */
  bytes: number;
}

/** What makes a branch the carrier of a batch: it is no item, and makes one call for those in its variable HIDDEN.members. */
export interface Carried {
  /** The items' step. */
  readonly path: Path;
  /** Its key among the open batches, while it is one. */
  name?: string;
  /** The items that still want the call. */
  wanted: number;
  /** Its items hold locks. They keep their slots, or items that wait for those locks could take them all. */
  readonly holdsSlots?: true;
  /** Its items were cut off in one batch. If they all come again, the call keeps its idempotency key. */
  readonly regroups?: { readonly key: TaskId; readonly count: number };
  /** What its call's arguments drew. */
  drawn?: Drawn;
  /** An earlier attempt at its call may have had its effect. */
  isInDoubt?: true;
  /** An item that may yet come to it. */
  witness?: BranchId;
  /** Once its call has ended: how, and how many of its items have been told. */
  ended?: {
    readonly failure?: Failure;
    readonly isCutOff?: true;
    readonly attempts: number;
    told: number;
    /** How many of them could not take their parts. */
    untaken?: number;
  };
}
