import { parseExact } from '@stepwell/sdk/json';
import type { ItemState, ItemSummary, ItemTotal } from '@stepwell/store';
import type { ErrorView } from '../runs/views.ts';
import { nameOf } from './item-names.ts';

export interface ItemView {
  /** Its number in its run. */
  readonly id: number;
  readonly key: string;
  /** Its key, after those of the items that it is nested in. */
  readonly name: string;
  /** The path of its `parallel` step. */
  readonly fanOut: string;
  /** The keys of the items that it is nested in. */
  readonly within: string | null;
  readonly stage: string;
  readonly state: ItemState;
  /** Those that have ended, at its stage. */
  readonly attempts: number;
  /** A person has given it up, so a replay takes it only by its name. */
  readonly isGivenUp: boolean;
  readonly error: ErrorView | null;
  /** Null for an item that is dead only because items inside it are. */
  readonly cause: string | null;
  readonly updatedAt: string;
}

export function toItemView({
  id,
  key,
  path,
  within,
  stage,
  state,
  attempts,
  is_given_up,
  error,
  cause,
  updated_at,
}: ItemSummary): ItemView {
  return {
    id,
    key,
    name: nameOf({ within, key }),
    fanOut: path,
    within,
    stage,
    state,
    attempts,
    isGivenUp: is_given_up,
    error: parseExact(error ?? 'null'),
    cause,
    updatedAt: updated_at.toISOString(),
  };
}

type Counts = Partial<Record<ItemState, number>>;

export interface StageView {
  readonly stage: string;
  /** Items that have been at it, and those of them that have gone on or completed. */
  reached: number;
  left: number;
  /** The items that are at it now. */
  readonly states: Counts;
}

export interface HandoffView {
  readonly from: string;
  readonly to: string;
  /** Items that left `from`, for any next stage or for their end. */
  left: number;
  /** Items that went from `from` to `to`. */
  reached: number;
}

export interface FanOutView {
  readonly path: string;
  total: number;
  readonly states: Counts;
  readonly stages: StageView[];
  readonly handoffs: HandoffView[];
}

/** A whole run's items, added up. */
export interface Totals {
  readonly fanOuts: readonly FanOutView[];
  /** The dead items, without those that are so only because items inside them are. */
  readonly dead: number;
  /** Those by stage and cause, the commonest first. */
  readonly causes: readonly {
    readonly fanOut: string;
    readonly stage: string;
    readonly cause: string;
    count: number;
  }[];
}

function obtain<T extends object>(list: T[], identity: Partial<T>, rest: object): T {
  const isIt = (one: T): boolean => Object.entries(identity).every(([key, value]) => one[key as keyof T] === value);
  const found = list.find(isIt) ?? ({ ...identity, ...rest } as T);
  if (!list.includes(found)) list.push(found);
  return found;
}

/** Each total counts the items that took one trail of stages and now stand alike, which is all that a handoff needs. */
export function summarise(totals: readonly ItemTotal[]): Totals {
  const fanOuts: FanOutView[] = [];
  const causes = new Map<string, Totals['causes'][number]>();
  const add = (counts: Counts, { state, count }: ItemTotal): void => {
    counts[state] = (counts[state] ?? 0) + count;
  };

  // The longest trails come first, so that stages stand in the order in which items pass them.
  for (const total of totals.toSorted((a, b) => a.path.localeCompare(b.path) || b.trail.length - a.trail.length)) {
    const { path, stage, state, cause, count } = total;
    const fanOut = obtain(fanOuts, { path }, { total: 0, states: {}, stages: [], handoffs: [] });
    const stageOf = (name: string): StageView =>
      obtain(fanOut.stages, { stage: name }, { reached: 0, left: 0, states: {} });
    const trail = total.trail === '' ? [] : total.trail.split('\n');
    trail.forEach((name, at) => {
      stageOf(name).reached += count;
      if (state === 'completed' || at < trail.indexOf(stage)) stageOf(name).left += count;
      const from = trail[at - 1];
      if (from !== undefined) obtain(fanOut.handoffs, { from, to: name }, { left: 0, reached: 0 }).reached += count;
    });
    fanOut.total += count;
    add(fanOut.states, total);
    if (trail.length > 0 || state !== 'completed') add(stageOf(stage).states, total);
    if (cause === null) continue;
    const identity = JSON.stringify([path, stage, cause]);
    causes.set(identity, { fanOut: path, stage, cause, count: count + (causes.get(identity)?.count ?? 0) });
  }
  for (const { stages, handoffs } of fanOuts) {
    for (const handoff of handoffs) handoff.left = stages.find(({ stage }) => stage === handoff.from)?.left ?? 0;
  }
  const sorted = [...causes.values()].sort((a, b) => b.count - a.count);
  return { fanOuts, dead: sorted.reduce((sum, { count }) => sum + count, 0), causes: sorted };
}
