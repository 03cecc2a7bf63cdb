// A call is found again by its arguments wherever its row has moved. A child and a drawn value are found only by their
// round or item, so where those are in doubt, an onward pass could repeat the row's effects.
import { DRAWING_FUNCTIONS, type Expression, rootVariable } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type Program, type Step } from '@stepwell/language';
import { stepsByPath } from '../program.ts';
import { traceInfluence } from './influence.ts';
import { picksByPosition } from './picks.ts';
import { toldOfRows } from './row-parts.ts';

/** A child, or a call that uses what the step `source` drew or gave. */
export interface RowBound {
  readonly effect: Path;
  readonly source?: Path;
}

type Call = Extract<Expression, { kind: 'call' }>;

/** Whether one of the step's own expressions calls a function like this. */
function hasCall(step: Step, isWanted: (call: Call) => boolean): boolean {
  let found = false;
  JSON.stringify(step, (_, part: Step | Expression | null) => {
    found ||= part?.kind === 'call' && !('action' in part) && isWanted(part);
    return part;
  });
  return found;
}

/** Whether the step reads the clock or randomness. */
export function mayDraw(step: Step): boolean {
  return hasCall(step, ({ name }) => DRAWING_FUNCTIONS.some((one) => one === name));
}

/** These change nothing outside the run. */
const isHarmless = (step: Step | undefined): boolean => step?.kind === 'call' && step.action.startsWith('sys.');

/** The first of these effects that belongs to a round of the steps `inside`. `rows` are the variables that hold a round's row. */
export function findRowBound(
  program: Program,
  inside: readonly Step[],
  effects: readonly Path[],
  rows: readonly string[],
): RowBound | undefined {
  const isToldAll = toldOfRows(inside, rows);
  const harmful = effects.filter((path) => !isHarmless(stepsByPath(program).get(path)));
  for (const step of inside) {
    const { kind, path } = step;
    if (kind === 'call' && step.action === CHILD_ACTION && effects.includes(path)) return { effect: path };
    if (kind === 'call' ? step.result === undefined : !mayDraw(step)) continue;
    const { readers } = traceInfluence(program, { steps: new Set([path]) });
    // A call that is not told its row, such as one that opens a cart, gives a result that is as good as drawn.
    const effect = harmful.find((one) => readers.has(one) && !(kind === 'call' && isToldAll(path, one)));
    if (effect !== undefined) return { effect, source: path };
  }
  return undefined;
}

export function describeRisk({ effect, source }: RowBound): string {
  return source === undefined
    ? `the children of "${effect}" could repeat their effects`
    : `"${effect}" could run again with what "${source}" gives in another round`;
}

/**
 * Whether each place in the list has a meaning of its own: the file writes the list out, or it is the result of a fan-out
 * that is not among the `relisted`.
 */
export function keepsPlaces(program: Program, list: Expression, relisted: readonly Path[]): boolean {
  const isWrittenOut = (value: Expression): boolean => value.kind === 'list' && !picksByPosition(value);
  if (list.kind !== 'variable') return isWrittenOut(list);
  const { name } = list;
  const writes = program.steps.flatMap((step): boolean[] => {
    const over = 'over' in step ? step.over : undefined;
    const isSteady = step.kind === 'fork' && !relisted.includes(step.path);
    const result = 'result' in step && step.result === name ? [isSteady] : [];
    const assigned = step.kind === 'assign' ? step.assignments.filter(({ target }) => target === name) : [];
    const isChanged = over?.as === name || hasCall(step, (call) => rootVariable(call) === name);
    return [...result, ...assigned.map(({ value }) => isWrittenOut(value)), ...(isChanged ? [false] : [])];
  });
  return writes.length === 1 && writes[0] === true;
}
