// What a fan-out over rows has a worker do before its first item and after its last.
import {
  checkLimit,
  DRAWING_FUNCTIONS,
  type Expression,
  encode,
  type RowsHandle,
  rowsOf,
  type Value,
  ValueError,
  walk,
} from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureAt } from '../failure.ts';
import { stopFork } from '../interrupt.ts';
import { needsDigests } from '../journal/align.ts';
import { roundOf } from '../journal/rounds.ts';
import type { Chore, Outcome } from '../protocol.ts';
import { pastOf } from '../replay/past.ts';
import { variablesIn } from '../replay/picks.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';
import { noteRows } from './reading.ts';

type Fork = StepOf<'fork'>;

export function checkRows(context: Context, { path, over }: Fork, rows: RowsHandle): void {
  const [{ header }, { limits }] = [context.state, context.world];
  checkLimit(limits, 'rowCount', rows.length, 'the fan-out');
  const refuseDraws = (part: Expression): void => {
    if (part.kind === 'call' && DRAWING_FUNCTIONS.some((name) => name === part.name))
      throw new ValueError(`the "key" of a row must follow from the row, so it cannot use ${part.name}`);
  };
  if (over?.key) walk(over.key, refuseDraws);
  noteRows(context, rows);
  const [length = 0, size = 0] = Object.hasOwn(header.rowsOver ?? {}, path) ? (header.rowsOver?.[path] ?? []) : [];
  header.rowsOver = { ...header.rowsOver, [path]: [Math.max(length, rows.length), Math.max(size, rows.size)] };
}

function startChore(context: Context, branch: Branch, { path }: ForkFrame, chore: Chore): void {
  const task = context.state.newTask(branch);
  context.command({ kind: 'chore', task, path, item: branch.item ?? null, chore });
  branch.cursor = { kind: 'chore', task, chore: chore.kind };
}

/** Says whether the fan-out can open. If not, it has asked for what it lacks, and comes here again with that. */
export function prepareRows(context: Context, branch: Branch, frame: ForkFrame, rows: RowsHandle): boolean {
  const step = context.step(frame.path, 'fork');
  const { key, as, index } = step.over as NonNullable<Fork['over']>;
  // To find the ledger's rows from before, a pass needs all keys and elements at once.
  if (context.journal?.fork(branch.entry?.id ?? null, step.path, roundOf(context, branch)) !== undefined) {
    startChore(context, branch, frame, { kind: 'list', rows });
    return false;
  }
  if (key && !rowsOf(context.state.variables.get(branch.id, HIDDEN.keys(frame)))) {
    const scope = new BranchScope(context, branch);
    const variables = variablesIn(key).flatMap((name) => {
      const value = name === as || name === index ? undefined : scope.read(name);
      return value === undefined ? [] : [[name, value] as const];
    });
    const variablesJson = encode(new Map(variables));
    startChore(context, branch, frame, { kind: 'keys', rows, path: step.path, variablesJson });
    return false;
  }
  frame.total = rows.length;
  frame.reading = { listed: { row: 0, key: 0 }, started: { row: 0, key: 0 }, hasDigests: needsDigests(context, step) };
  return true;
}

/** Says whether the fan-out, whose items have all ended, has to wait for its `result`. */
export function collectResults(context: Context, parent: Branch, frame: ForkFrame, step: Fork): boolean {
  const { variables } = context.state;
  const isWanted = !frame.isPast || variables.get(parent.id, HIDDEN.results(frame)) !== undefined;
  if (!frame.isOverRows || step.result === undefined || !isWanted) return false;
  if (frame.isCollected || frame.exit || frame.heldExit) return false;
  const past = frame.isPast && pastOf(context, frame.id);
  const ids = (past ? past.get('ids') : variables.get(parent.id, HIDDEN.ids(frame))) as number[] | null | undefined;
  const count = past ? Number(past.get('rows')) : frame.total;
  startChore(context, parent, frame, { kind: 'results', first: frame.id, count, ids: ids ?? undefined });
  return true;
}

export function acceptChore(context: Context, branch: Branch, chore: Chore['kind'], outcome: Outcome): void {
  const { state } = context;
  const frame = branch.frames.at(-1) as ForkFrame;
  const step = context.step(frame.path, 'fork');
  const set = (name: string, value: Value | undefined): void => state.variables.set(branch.id, name, value ?? null);
  branch.cursor = chore === 'results' ? { kind: 'join' } : { kind: 'nameItems', path: step.path };
  state.enqueue(branch);
  if (outcome.kind === 'cancelled') return;
  if (outcome.kind === 'result' && chore === 'results') {
    set(HIDDEN.results(frame), outcome.value);
    frame.isCollected = true;
  } else if (outcome.kind === 'result') {
    const [items, keys] = chore === 'keys' ? (outcome.value as Value[]) : [outcome.value];
    set(HIDDEN.items(frame), items);
    if (keys) set(HIDDEN.keys(frame), keys);
  } else if (chore !== 'results') context.fail(branch, step, outcome.failure);
  else {
    // The fork stops with its items as they are, so a replay only collects again.
    const failure = failureAt(step, outcome.failure);
    context.noteFailure(branch, failure);
    stopFork(context, branch, frame, { kind: 'failure', failure });
  }
}
