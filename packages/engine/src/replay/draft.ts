import { decode, encode, type Limits, type Value, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, callsOf, changedInputs, type Path, type Program } from '@stepwell/language';
import {
  checkRoom,
  childAt,
  EVERY_CHILD,
  forksOf,
  type Prepared,
  pastChildrenOf,
  prepareReplay,
  Refusal,
  type Replay,
  type State,
} from '@stepwell/machine';
import * as store from '@stepwell/store';
import { choose } from './choose.ts';
import { checkInputsFit } from './inputs.ts';
import type { Manner, Order } from './order.ts';
import { type Restarting, readRestart } from './restart.ts';

/** An ended run, read under its family's lock or in one snapshot. */
export interface Ended {
  readonly row: store.OpenRun;
  readonly state: State;
  readonly original: Program;
  /** The corrected one, or else the original. */
  readonly program: Program;
}

/** One run's part of a replay, worked out and not yet begun. */
export interface Draft {
  readonly prepared: Prepared;
  readonly manner: Manner;
  readonly restart?: Restarting;
  /** The children that its reopened branches stopped at. */
  readonly children: readonly store.ChildRef[];
  readonly left: readonly store.LeftInFork[];
  readonly seen: ReadonlySet<Path>;
}

export function checkReplayable({
  row,
  original,
  program,
}: Pick<Ended, 'original' | 'program'> & { row: { workflow: string } }): void {
  if (!original.isReplayAllowed || !program.isReplayAllowed) throw new Refusal(`${row.workflow} has "replay: never".`);
}

/** A workflow's own default holds for its children too. */
export function mannerFor(manner: Manner, { replaysOnward }: Program): Manner {
  return manner.mode === undefined && replaysOnward ? { ...manner, mode: 'onward' } : manner;
}

/** The steps that have had an effect or, without one, have run. A child that failed may have had some of its effects. */
export function seenSteps(program: Program, totals: readonly store.StepTotal[]): Set<Path> {
  const childCalls = callsOf(program, CHILD_ACTION);
  return new Set(
    totals.flatMap(({ path, status }) => (status === 'completed' || childCalls.includes(path) ? path : [])),
  );
}

export const triedSteps = (totals: readonly store.StepTotal[]): Set<Path> => new Set(totals.map(({ path }) => path));

/** Changes nothing. It throws a Refusal where the order cannot be followed, and gives nothing where that has nothing to do. */
export async function draftReplay(
  { db, limits }: { db: store.Db; limits: Limits },
  run: Ended,
  order: Order,
  asked: Manner,
  inputs?: ValueMap,
): Promise<Draft | undefined> {
  const { row, state, program, original } = run;
  const manner = mannerFor(asked, program);
  const [hasNewInputs, had] = [inputs !== undefined, state.inputs];
  const isSame = ([name, value]: [string, Value]): boolean =>
    had instanceof Map && had.has(name) && encode(had.get(name) ?? null) === encode(value);
  const isItemsOnly = manner.mode === 'itemsOnly';
  const { left, ...choice } = await choose(db, row.key, program, order, forksOf(state.stoppedAt));
  const totals = await store.totalHistory(db, row.key);
  const seen = seenSteps(original, totals);
  const past = pastChildrenOf(state).filter(({ key, isUnseen }) => order.children?.[key] || (isUnseen && !isItemsOnly));
  const { correction, rewind } = order;
  const prepared = prepareReplay(program, state, {
    ...choice,
    children: past.map(({ key }) => key),
    isRootChosen: Boolean(order.isWhole || order.isRootChosen),
    rewind,
    isInPlace: manner.isInPlace ?? false,
    waived: manner.waived,
    isRegardless: order.isRegardless,
    isItemsOnly,
    hasNewInputs,
    sameInputs: [...(inputs ?? [])].filter(isSame).map(([name]) => name),
    correction: correction && { item: correction.item, values: decode(correction.valuesJson) as ValueMap },
    seen,
    tried: triedSteps(totals),
    original,
  });
  if (!prepared) return undefined;
  checkReplayable(run);
  if (!hasNewInputs && had instanceof Map && changedInputs(original, program).length > 0)
    checkInputsFit({ ...program, obstacles: [] }, had, limits);

  const marks = [prepared.resume, ...[...prepared.chosen, ...prepared.awaited].map(({ parked }) => parked.mark)];
  const names = marks.flatMap((mark) => (mark?.isHandling && prepared.onward ? [] : (childAt(program, mark) ?? [])));
  const [keys, ids] = [names.flatMap(({ key }) => key ?? []), names.flatMap(({ id }) => id ?? [])];
  const children = names.length > 0 ? await store.findChildren(db, row.key, { keys, ids }) : [];
  const { onward } = prepared;
  const restart = onward && (await readRestart({ db, limits }, run, { ...prepared, onward }, totals, hasNewInputs));
  checkRoom(run, prepared, restart, limits);
  return { prepared, manner, restart, children, left, seen };
}

/** What the machine is given. `inputs` are a child's new ones. */
export function toReplay({ row, program, original }: Ended, draft: Draft, order: Order, inputs?: ValueMap): Replay {
  const { prepared, restart, children } = draft;
  const isCorrected = draft.manner.isCorrected || Boolean(order.definition ?? order.correction ?? inputs);
  const orders = new Map([
    [EVERY_CHILD, JSON.stringify({ ...draft.manner, isCorrected })],
    ...prepared.past.flatMap((id) => (id < 0 ? [[String(-id), '{}'] as const] : [])),
    ...Object.entries(order.children ?? {}).map(([key, one]) => [key, JSON.stringify(one)] as const),
  ]);
  const defaults = program.inputs.flatMap(({ name, defaultJson }) =>
    defaultJson ? [[name, decode(defaultJson)] as const] : [],
  );
  if (inputs) restart?.variables.set('args', inputs);
  const isOnward = draft.manner.mode === 'onward';
  // The arguments of a run with masked inputs are not stored, so they cannot be compared.
  const comparesArguments = !inputs || (isOnward && !JSON.parse(row.options).hasMaskedInputs);
  return {
    prepared,
    restart: restart && {
      ...restart,
      until: row.last_entry,
      comparesArguments,
      isOnward,
      isReplaced: order.isReplaced,
    },
    defaults: new Map(defaults),
    changedInputs: changedInputs(original, program),
    orders,
    childKeys: new Map(children.map(({ id, call_key }) => [id, call_key])),
    asks: order.correction?.asks ?? [],
  };
}
