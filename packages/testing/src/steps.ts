import { EVALUATE_ACTION, type Program, type Step, type StepOf } from '@stepwell/language';
import { findStep, lineageOfStep, Refusal, stepsByPath } from '@stepwell/machine';

export function callsIn(program: Program, outer?: Step): StepOf<'call'>[] {
  const calls = program.steps.flatMap((step) => (step.kind === 'call' && step.action !== EVALUATE_ACTION ? step : []));
  return calls.filter(({ path }) => !outer || lineageOfStep(program, path).includes(outer));
}

const named = new WeakMap<Program, Map<string, Step>>();

/** The step with this name or path, or why there is not exactly one. */
export function stepNamed(program: Program, name: string): Step | Refusal {
  const known = named.get(program) ?? new Map<string, Step>();
  try {
    const step = known.get(name) ?? findStep(program, name);
    named.set(program, known.set(name, step));
    return step;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** What a test would call the step: its name where that is enough. */
export function nameOf(program: Program, step: Step): string {
  const found = stepNamed(program, step.name);
  return lineageOfStep(program, step.path).some((outer) => outer === found) ? step.name : step.path;
}

/** The steps that the file's author wrote: the named ones, and a flow's cases and handlers that hold no others. */
export function writtenSteps(program: Program): Step[] {
  const parents = new Set(program.steps.map(({ parent }) => parent));
  return program.steps.filter(({ name, path, parent, does }) => {
    const outer = stepsByPath(program).get(parent ?? '');
    if (does === '' || path === '(output)' || outer?.kind === 'call') return false;
    return name !== outer?.name || (outer.does === undefined && !parents.has(path));
  });
}
