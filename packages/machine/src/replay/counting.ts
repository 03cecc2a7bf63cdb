// A loop that counts through mended data, as with `rows[i]`, or takes it in batches, gives its rounds other work than they had.
import { type Expression, rootVariable, walk } from '@stepwell/expressions';
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';
import { cyclesAround } from './cycles.ts';
import type { Influence } from './influence.ts';
import { hasRowKeys, pickOf, variablesIn } from './picks.ts';
import { describeRisk, findRowBound } from './row-bound.ts';

/** Whether the list, or what a step assigns to it, has a part like this. */
function isMadeWith(program: Program, list: Expression, isPart: (part: Expression) => boolean): boolean {
  const values = assignmentsOf(program.steps).flatMap(({ target, value }) =>
    list.kind === 'variable' && target === list.name ? value : [],
  );
  let found = false;
  for (const expression of [list, ...values])
    walk(expression, (part) => {
      found ||= isPart(part);
    });
  return found;
}

const isCallOf = (name: string) => (part: Expression) => part.kind === 'call' && part.name === name;

const isNumbers = (part: Expression): boolean =>
  isCallOf('array.range')(part) ||
  (part.kind === 'list' && part.elements.some((one) => one.kind === 'literal' && typeof one.value === 'number'));

const iterationOf = (step: Step) => (step.kind === 'loop' || step.kind === 'fork' ? step.over : undefined);

/** The step's own loop or fan-out, those around it, and the first steps of the loops that `next` makes around it. */
function repeatersOf(program: Program, path: Path): Path[] {
  return [
    ...cyclesAround(program, path),
    ...lineageOfStep(program, path).flatMap((step) => (iterationOf(step) ? step.path : [])),
  ];
}

type Assignments = StepOf<'assign'>['assignments'];

const assignmentsOf = (steps: readonly Step[]): Assignments =>
  steps.flatMap((step) => (step.kind === 'assign' ? step.assignments : []));

const stepsIn = (program: Program, repeater: Path): Step[] =>
  program.steps.filter(({ path }) => repeatersOf(program, path).includes(repeater));

/** Whether the loop adds to a list that this switch empties, as it does once a batch is full. */
function isFlushedBy(program: Program, loop: Path, { path }: Step): boolean {
  const isInSwitch = (step: Step): boolean => lineageOfStep(program, step.path).some((one) => one.path === path);
  const steps = stepsIn(program, loop);
  const kept = carriedOver(assignmentsOf(steps.filter((step) => !isInSwitch(step))));
  return assignmentsOf(steps.filter(isInSwitch)).some(
    ({ target = '', value }) => value.kind === 'list' && kept.includes(target),
  );
}

/** The loops and fan-outs over batches of mended data, and those that fill such batches. */
function findBatchers(program: Program, { readers }: Influence): Path[] {
  return program.steps.flatMap((step) => {
    if (step.kind === 'switch' && readers.has(step.path))
      return repeatersOf(program, step.path).filter((loop) => isFlushedBy(program, loop, step));
    const list = readers.has(step.path) && iterationOf(step)?.list;
    return list && isMadeWith(program, list, isCallOf('list.chunk')) ? step.path : [];
  });
}

/** The variables that these assignments change, and read before they do. */
function carriedOver(assigned: Assignments): string[] {
  const [written, readFirst] = [new Set<string | undefined>(), new Set<string>()];
  for (const { target, value } of assigned) {
    for (const name of variablesIn(value)) if (!written.has(name)) readFirst.add(name);
    walk(value, (part) => {
      if (part.kind === 'call') written.add(rootVariable(part));
    });
    written.add(target);
  }
  return [...readFirst].filter((name) => written.has(name));
}

/** Whether each round takes a part off the list, as `queue: ${list.slice(queue, 1)}` does. */
function usesUp(program: Program, path: Path, list: string): boolean {
  const assigned = assignmentsOf(stepsIn(program, path));
  const isRest = (value: Expression): boolean => value.kind === 'call' && pickOf(value)?.from === list;
  return carriedOver(assigned).includes(list) && assigned.some(({ value }) => isRest(value));
}

/** The variables that count the rounds of a loop or a fan-out, and those that are computed from them. */
function positionsOf(program: Program, path: Path): Set<string> {
  const step = stepsByPath(program).get(path) as Step;
  const over = iterationOf(step);
  const assigned = assignmentsOf(stepsIn(program, path));
  const positions = new Set(carriedOver(assigned).filter((name) => name !== over?.as));
  if (over && !hasRowKeys(step)) {
    if (over.index !== undefined) positions.add(over.index);
    if (isMadeWith(program, over.list, isNumbers)) positions.add(over.as);
  }
  for (const { target, value } of assigned)
    if (target !== undefined && variablesIn(value).some((name) => positions.has(name))) positions.add(target);
  return positions;
}

/** The loops and fan-outs whose rounds mended data can give other rows than they had. */
export function findCounters(program: Program, influence: Influence): Path[] {
  // A fan-out's results keep their places for as long as its list does.
  const steady = program.steps.flatMap(
    (step) => (step.kind === 'fork' && !influence.relisted.has(step.path) && step.result) || [],
  );
  const counters = [...influence.picks.values()].flatMap(({ path, from, by }) => {
    const counts = (one: Path): boolean =>
      by.some((name) => positionsOf(program, one).has(name)) || usesUp(program, one, from);
    return steady.includes(from) ? [] : repeatersOf(program, path).filter(counts);
  });
  return [...new Set([...counters, ...findBatchers(program, influence)])];
}

export function isCounted(program: Program, counters: readonly Path[], path: Path): boolean {
  return counters.length > 0 && repeatersOf(program, path).some((one) => counters.includes(one));
}

/** Says why a pass could not tell these effects of a row from those that it had in another round, if it could not. */
export function findCountingRisk(program: Program, influence: Influence, effects: readonly Path[]): string | undefined {
  const counters = findCounters(program, influence);
  const inside = program.steps.filter(({ path }) => isCounted(program, counters, path));
  const elements = counters.flatMap((path) => {
    const name = iterationOf(stepsByPath(program).get(path) as Step)?.as;
    return name === undefined || positionsOf(program, path).has(name) ? [] : name;
  });
  const rows = [...elements, ...Array.from(influence.picks.values(), ({ from }) => from)];
  const bound = findRowBound(program, inside, effects, rows);
  return bound && `Late rows move others to another round of a loop, so ${describeRisk(bound)}.`;
}
