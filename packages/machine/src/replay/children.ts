// A replay goes on inside a child run. The step's call has the key that it had, and the driver finds the child by that.

import { encode, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type Program } from '@stepwell/language';
import type { Context } from '../context.ts';
import { locksAround } from '../gates.ts';
import { isReplaced } from '../journal/rounds.ts';
import { stepsByPath } from '../program.ts';
import type { Outcome, TaskId, Unseen } from '../protocol.ts';
import { type Awaiting, type Branch, HIDDEN, type Mark, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { startCall } from '../steps/start-call.ts';
import { countUnseen, entryOf, listPast, pastOf } from './past.ts';

/** How a mark names the child that it stopped at: by its call's key, or by the id in the failure. */
export interface ChildName {
  readonly key?: TaskId;
  readonly id?: string;
}

export function childAt(program: Program, mark: Mark | undefined): ChildName | undefined {
  const step = mark && 'path' in mark.cursor ? stepsByPath(program).get(mark.cursor.path) : undefined;
  if (!mark || step?.kind !== 'call' || step.action !== CHILD_ACTION) return undefined;
  if (mark.keyTask !== undefined) return { key: mark.keyTask };
  const { run } = JSON.parse(mark.failure?.detailsJson ?? '{}');
  return typeof run === 'string' ? { id: run } : undefined;
}

/** A child that the run has gone past: it completed with failed items, or its failure was caught. */
export interface PastChild {
  readonly key: TaskId;
  readonly path: Path;
  readonly isCaught: boolean;
  /** It has been mended, and the run has not used its new output. */
  readonly isUnseen: boolean;
  /** The pass under way has yet to come to it. */
  readonly isAhead: boolean;
}

export function pastChildrenOf(state: State): PastChild[] {
  return listPast({ state }).flatMap((id) => {
    const past = pastOf({ state }, id) as ValueMap;
    const path = String(past.get('path'));
    const [isCaught, isUnseen, isAhead] = [past.has('isCaught'), past.has('isUnseen'), past.has('isAhead')];
    return id < 0 ? { key: -id, path, isCaught, isUnseen, isAhead } : [];
  });
}

function keepChild(context: Context, branch: Branch, key: TaskId, path: Path, more: Record<string, Value>): void {
  const { state } = context;
  const owners = state.lineageOf(branch).map(entryOf);
  const record = { path, owners, locks: fromPlain(locksAround(state, branch)), ...more };
  state.variables.set(ROOT, HIDDEN.past(-key), new Map<string, Value>(Object.entries(record)));
  state.header.mayChange = true;
}

export function dropChild({ state }: Context, key: TaskId): void {
  state.variables.unset(ROOT, HIDDEN.past(-key));
}

export function keepCaughtChild(context: Context, branch: Branch, mark: Mark): void {
  const { key } = childAt(context.program, mark) ?? {};
  if (key === undefined || !('path' in mark.cursor)) return;
  keepChild(context, branch, key, mark.cursor.path, {
    isCaught: true,
    ...(mark.undoneFrom !== undefined && { isUndone: true }),
  });
}

export function acceptChild(context: Context, branch: Branch, { keyTask, path }: Awaiting, outcome: Outcome): void {
  if (outcome.kind !== 'cancelled') dropOrder(context, keyTask);
  if (context.state.header.pass) dropChild(context, keyTask);
  if (outcome.kind === 'result' && outcome.leaves)
    keepChild(context, branch, keyTask, path, { leavesJson: JSON.stringify(outcome.leaves) });
}

/** Waits while a child that the run has gone past replays its items. */
export function awaitAside(context: Context, branch: Branch, path: Path, key: TaskId): void {
  const argsJson = encode(new Map([['name', '']]));
  const call = { path, action: CHILD_ACTION, argsJson, atMostOnce: false, label: context.program.label };
  startCall(context, branch, call, key, { purpose: 'aside' });
}

export function acceptAside(context: Context, branch: Branch, { keyTask, path }: Awaiting, outcome: Outcome): void {
  const { variables } = context.state;
  const name = HIDDEN.past(-keyTask);
  branch.cursor = { kind: 'resume' };
  dropOrder(context, keyTask);
  if (outcome.kind !== 'result') return;
  const isUnseen = pastOf(context, -keyTask)?.has('isUnseen') || countUnseen(context, path);
  if (isUnseen) variables.edit(ROOT, name, [], [['set', true, 'isUnseen']]);
  if (!isUnseen && !outcome.leaves) variables.unset(ROOT, name);
  else variables.edit(ROOT, name, [], [['set', JSON.stringify(outcome.leaves ?? []), 'leavesJson']]);
}

const ordersOf = (state: State) => state.variables.get(ROOT, HIDDEN.orders) as Map<string, string> | undefined;

export function isOrdered({ state }: Context, key: TaskId): boolean {
  return ordersOf(state)?.has(String(key)) ?? false;
}

function dropOrder(context: Context, key: TaskId): void {
  if (isOrdered(context, key)) context.state.variables.edit(ROOT, HIDDEN.orders, [], [['delete', null, String(key)]]);
}

/** Stands for a key, among the orders, for what holds for every child. */
export const EVERY_CHILD = '';

/** What the last replay asks of the child that a task goes into. */
export function rejoinOf(state: State, task: TaskId) {
  const branch = state.ownerOf(task) as Branch;
  const { keyTask, path, facts } = branch.cursor as Awaiting;
  return {
    path,
    orderJson: ordersOf(state)?.get(String(keyTask)),
    commonJson: ordersOf(state)?.get(EVERY_CHILD),
    waived: state.header.waived ?? [],
    isAffected: state.header.pass?.affected.includes(path) ?? false,
    isOnward: state.header.pass?.isOnward ?? false,
    isReplaced: isReplaced({ state }, branch),
    isAside: facts?.purpose === 'aside',
  };
}

/** Which steps have not seen which mended items, in this run and in its children. */
export function unseenOf(state: State): Unseen[] {
  if (!state.header.mayChange && !state.header.unseen) return [];
  const own = (state.header.unseen ?? []).filter(({ items, readers }) => items > 0 && readers.length > 0);
  const ofChildren = listPast({ state }).flatMap((id): Unseen[] =>
    JSON.parse(String(pastOf({ state }, id)?.get('leavesJson') ?? '[]')),
  );
  return [...own, ...ofChildren];
}

/** What a completed child tells its parent, if a replay has anything left to do in it. */
export function leavesOf(state: State): Unseen[] | undefined {
  return state.hasPastFailures ? unseenOf(state) : undefined;
}
