// A loop that counts through mended data, as with `rows[i]`, or takes it in batches, gives its rounds other work than they had.
import { DRAWING_FUNCTIONS, type Expression, rootVariable, walk } from '@stepwell/expressions';
import { CHILD_ACTION, callsOf, type Path, type Program, type Step, type StepOf } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';
import { Refusal } from './checks.ts';
import { cyclesAround } from './cycles.ts';
import { type Influence, traceInfluence } from './influence.ts';
import { variablesIn } from './picks.ts';

/** Whether the list, or what a step assigns to it, has a part like this. */
function isMadeWith(program: Program, list: Expression, isPart: (part: Expression) => boolean): boolean {
  const assigned = program.steps.flatMap((step) => (step.kind === 'assign' ? step.assignments : []));
  const values = assigned.flatMap(({ target, value }) =>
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

/** The loops and fan-outs over batches of mended data. */
function findBatchers(program: Program, { readers }: Influence): Path[] {
  return program.steps.flatMap((step) => {
    const list = readers.has(step.path) && iterationOf(step)?.list;
    return list && isMadeWith(program, list, isCallOf('list.chunk')) ? step.path : [];
  });
}

/** The variables that these assignments change, and read before they do. */
function carriedOver(assigned: StepOf<'assign'>['assignments']): string[] {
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

/** The variables that count the rounds of a loop or a fan-out, and those that are computed from them. */
function positionsOf(program: Program, path: Path): Set<string> {
  const over = iterationOf(stepsByPath(program).get(path) as Step);
  const inside = program.steps.filter((step) => repeatersOf(program, step.path).includes(path));
  const assigned = inside.flatMap((step) => (step.kind === 'assign' ? step.assignments : []));
  const positions = new Set(carriedOver(assigned).filter((name) => name !== over?.as));
  if (over && !('key' in over && over.key)) {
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
    (step) => (step.kind === 'fork' && !influence.readers.has(step.path) && step.result) || [],
  );
  const counters = [...influence.picks.values()].flatMap(({ path, from, by }) =>
    steady.includes(from)
      ? []
      : repeatersOf(program, path).filter((one) => by.some((name) => positionsOf(program, one).has(name))),
  );
  return [...new Set([...counters, ...findBatchers(program, influence)])];
}

export function isCounted(program: Program, counters: readonly Path[], path: Path): boolean {
  return counters.length > 0 && repeatersOf(program, path).some((one) => counters.includes(one));
}

/** Whether one of the step's own expressions reads the clock or randomness. */
export function mayDraw(step: Step): boolean {
  let found = false;
  JSON.stringify(step, (_, part: { kind?: unknown; name?: unknown } | null) => {
    found ||= part?.kind === 'call' && DRAWING_FUNCTIONS.some((name) => name === part.name);
    return part;
  });
  return found;
}

/** Refuses a pass that could not tell these effects of a row from those that it had in another round. */
export function checkCounters(program: Program, influence: Influence, effects: readonly Path[]): void {
  const refuse = (reason: string): never => {
    throw new Refusal(`${reason}. Replay the items alone with --items-only, or go on regardless with --in-place.`);
  };
  const batchers = findBatchers(program, influence);
  const child = callsOf(program, CHILD_ACTION).find(
    (path) => effects.includes(path) && isCounted(program, batchers, path),
  );
  if (child !== undefined)
    refuse(`Late rows move others to another batch, so the children of "${child}" could repeat the effects of those`);
  for (const counter of findCounters(program, influence)) {
    const isInside = (path: Path): boolean => isCounted(program, [counter], path);
    for (const { path } of program.steps.filter(
      (step) => step.kind === 'assign' && isInside(step.path) && mayDraw(step),
    )) {
      const users = traceInfluence(program, { steps: new Set([path]) }).readers;
      const effect = effects.find((one) => users.has(one) && isInside(one));
      if (effect !== undefined)
        refuse(
          `The step "${path}" takes the time or a random value in a loop whose rows move, so "${effect}" could run again with another`,
        );
    }
  }
}
