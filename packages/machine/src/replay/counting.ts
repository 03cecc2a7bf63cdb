// A loop that counts through mended data, as with `rows[i]`, gives its rounds other work than they had.
import { type Expression, walk } from '@stepwell/expressions';
import type { Path, Program, Step } from '@stepwell/language';
import { lineageOfStep } from '../program.ts';
import { cyclesAround } from './cycles.ts';
import type { Influence } from './influence.ts';

/** The variable that the expression takes a part of, at a position that it computes. */
export function pickedFrom(part: Expression): string | undefined {
  if (part.kind === 'call') return ['list.slice', 'map.get'].includes(part.name) ? rootOf(part.args[0]) : undefined;
  return part.kind === 'access' && part.keys.some(({ key }) => key.kind !== 'literal') ? rootOf(part) : undefined;
}

function rootOf(part: Expression | undefined): string | undefined {
  if (part?.kind === 'access') return rootOf(part.base);
  return part?.kind === 'variable' ? part.name : undefined;
}

/** Whether the expression, or what a step assigns to a variable in it, makes a range of numbers. */
function isRange(program: Program, list: Expression): boolean {
  const assigned = program.steps.flatMap((step) => (step.kind === 'assign' ? step.assignments : []));
  const values = assigned.flatMap(({ target, value }) =>
    list.kind === 'variable' && target === list.name ? value : [],
  );
  let found = false;
  for (const expression of [list, ...values])
    walk(expression, (part) => {
      found ||= part.kind === 'call' && part.name === 'array.range';
    });
  return found;
}

/** For each step, the loops and fan-outs around it that count through mended data. A loop with `next` goes by its first step. */
export function findCounters(program: Program, { readers, steered, picking }: Influence): (path: Path) => Path[] {
  const counts = (step: Step): boolean => {
    const over = step.kind === 'loop' || (step.kind === 'fork' && !step.over?.key) ? step.over : undefined;
    return over !== undefined && readers.has(step.path) && isRange(program, over.list);
  };
  const mayLapMore = (start: Path): boolean =>
    program.steps.some(({ path, next }) => next?.kind === 'step' && next.path === start && steered.has(path));
  const around = (path: Path): Path[] => [
    ...cyclesAround(program, path).filter(mayLapMore),
    ...lineageOfStep(program, path).flatMap((step) => (counts(step) ? step.path : [])),
  ];
  const counters = new Set([...picking].flatMap(around));
  return (path) => (counters.size > 0 ? around(path).filter((one) => counters.has(one)) : []);
}
