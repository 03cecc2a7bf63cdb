// A call is found again by its arguments wherever its row has moved. A child and a drawn value are found only by their
// round or item, so where those are in doubt, an onward pass could repeat the row's effects.
import { DRAWING_FUNCTIONS, type Expression, rootVariable } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type Program, type Step } from '@stepwell/language';
import { traceInfluence } from './influence.ts';

/** A child, or a call that uses what the step `drawnAt` drew. */
export interface RowBound {
  readonly effect: Path;
  readonly drawnAt?: Path;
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

/** The first of these effects that belongs to a round of the steps `inside`. */
export function findRowBound(
  program: Program,
  inside: readonly Step[],
  effects: readonly Path[],
): RowBound | undefined {
  for (const step of inside) {
    const { kind, path } = step;
    if (kind === 'call' && step.action === CHILD_ACTION && effects.includes(path)) return { effect: path };
    if (kind === 'call' || !mayDraw(step)) continue;
    const { readers } = traceInfluence(program, { steps: new Set([path]) });
    const effect = effects.find((one) => readers.has(one));
    if (effect !== undefined) return { effect, drawnAt: path };
  }
  return undefined;
}

export function describeRisk({ effect, drawnAt }: RowBound): string {
  return drawnAt === undefined
    ? `the children of "${effect}" could repeat their effects`
    : `"${effect}" could run again with another time or random value from "${drawnAt}"`;
}

/** Whether each place in the list has a meaning of its own: the file writes the list out, or it is a fan-out's result. */
export function keepsPlaces(program: Program, list: Expression): boolean {
  if (list.kind !== 'variable') return list.kind === 'list';
  const { name } = list;
  const writes = program.steps.flatMap((step): boolean[] => {
    const over = 'over' in step ? step.over : undefined;
    const result = 'result' in step && step.result === name ? [step.kind === 'fork'] : [];
    const assigned = step.kind === 'assign' ? step.assignments.filter(({ target }) => target === name) : [];
    const isChanged = over?.as === name || hasCall(step, (call) => rootVariable(call) === name);
    return [...result, ...assigned.map(({ value }) => value.kind === 'list'), ...(isChanged ? [false] : [])];
  });
  return writes.length === 1 && writes[0] === true;
}
