import { decode, describe, evaluate, fileOf, rowsOf, type Value, ValueError } from '@stepwell/expressions';
import type { Iteration, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { compareRows, nameRounds } from '../journal/loops.ts';
import { isJournaled, resetLaps } from '../journal/rounds.ts';
import { digest } from '../replay/digest.ts';
import { pauseAt } from '../replay/pause.ts';
import { noteRows, readRow } from '../rows/reading.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type FrameOf, HIDDEN } from '../state/branch.ts';

/** Gives a list or rows. */
export function evaluateList(context: Context, branch: Branch, { list }: Iteration): Value {
  const value = evaluate(list, new BranchScope(context, branch));
  if (Array.isArray(value) || rowsOf(value)) return value;
  const hint = fileOf(value)
    ? '; rows.read gives its rows'
    : value instanceof Map
      ? '; map.keys or map.values gives one'
      : '';
  throw new ValueError(`"in" must be a list, but is ${describe(value)}${hint}`);
}

/** The loop keeps its own copy of the list, so that its steps may change the original. */
export function executeLoop(context: Context, branch: Branch, step: StepOf<'loop'>): void {
  const list = evaluateList(context, branch, step.over);
  context.state.variables.set(branch.id, HIDDEN.items(frameOf(step)), list, context.world.limits);
  openLoop(context, branch, step);
}

const frameOf = ({ path }: StepOf<'loop'>): FrameOf<'loop'> => ({ kind: 'loop', path, index: -1 });

export function openLoop(context: Context, branch: Branch, step: StepOf<'loop'>): void {
  const list = context.state.variables.get(branch.id, HIDDEN.items(frameOf(step)));
  const rows = rowsOf(list);
  const frame = { ...frameOf(step), rows: rows && { offset: 0 } };
  if (rows) noteRows(context, rows);
  const doubt =
    rows && frame.rows
      ? compareRows(context, branch, step, rows, frame.rows)
      : nameRounds(context, branch, step, frame, list as Value[]);
  if (doubt) pauseAt(context, branch, step, doubt);
  else {
    branch.frames.push(frame);
    context.leave(branch, { kind: 'normal' });
  }
}

/** Gives nothing after the last one, and for a row that is not at hand. */
function nextElement(context: Context, branch: Branch, frame: FrameOf<'loop'>): Value | undefined {
  const list = context.state.variables.get(branch.id, HIDDEN.items(frame));
  const rows = rowsOf(list);
  if (!rows || !frame.rows) return (list as Value[])[frame.index + 1];
  const row = frame.index + 1 < rows.length ? readRow(context, rows, frame.rows.offset) : undefined;
  if (!row) return undefined;
  frame.rows.offset = row.next;
  if (isJournaled(context)) frame.rows.element = digest(row.json);
  return decode(row.json);
}

export function resumeLoop(context: Context, branch: Branch, frame: FrameOf<'loop'>, completion: Completion): void {
  if (completion.kind !== 'normal' && completion.kind !== 'continue') {
    context.exit(branch, completion.kind === 'break' ? { kind: 'normal' } : completion);
    return;
  }
  const { over, first } = context.step(frame.path, 'loop');
  const element = nextElement(context, branch, frame);
  if (context.wanted) return;
  frame.index += 1;
  resetLaps(context, branch, frame.path);
  if (element === undefined) {
    context.exit(branch, { kind: 'normal' });
    return;
  }
  const scope = new BranchScope(context, branch);
  scope.write(over.as, element);
  if (over.index !== undefined) scope.write(over.index, frame.index);
  context.enter(branch, first);
}
