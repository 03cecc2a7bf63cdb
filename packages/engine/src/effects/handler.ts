import type { Limits, Value } from '@stepwell/expressions';
import type { Db, NewEvent, OpenRun } from '@stepwell/store';
import type { Notice } from '../notices.ts';

/** The checkpoint that an effect is part of. */
export interface EffectContext {
  readonly db: Db;
  readonly now: Date;
  readonly limits: Limits;
  readonly run: OpenRun;
}

/** Something for triggers to hear of. */
export type Announcement = Omit<NewEvent, 'depth' | 'source'>;

export interface Plan {
  /** The step's result. */
  readonly value: Value;
  write?(): Promise<void>;
  readonly event?: Announcement;
  readonly notice?: Notice;
}

export interface Handler<Args> {
  /** Names what it changes. Effects that give the same name take turns, fleet-wide. */
  lock?(args: Args): string;
  /** Only reads, so that the step can still fail without a trace, by an ActionError or a ValueError. */
  plan(args: Args, context: EffectContext): Promise<Plan>;
}
