// The loops that a Program makes with `next`.
import type { Path, Program } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';

const cyclesByProgram = new WeakMap<Program, ReadonlyMap<Path, readonly Path[]>>();

function findCycles(program: Program): Map<Path, Path[]> {
  const ends = new Map<Path, number>();
  for (const { path, next } of program.steps) {
    if (next?.kind !== 'step' || orderOf(program, next.path) > orderOf(program, path)) continue;
    const { parent } = stepsByPath(program).get(next.path) ?? {};
    const last = lineageOfStep(program, path).find((step) => step.parent === parent);
    const end = program.steps.findLastIndex((step) => lineageOfStep(program, step.path).some((one) => one === last));
    ends.set(next.path, Math.max(end, ends.get(next.path) ?? 0));
  }
  const cycles = new Map<Path, Path[]>();
  for (const [start, end] of ends)
    for (const { path } of program.steps.slice(orderOf(program, start), end + 1))
      cycles.set(path, [...(cycles.get(path) ?? []), start]);
  return cycles;
}

/** The targets of the jumps that lead back over this step. */
export function cyclesAround(program: Program, path: Path | undefined): readonly Path[] {
  const cycles = cyclesByProgram.get(program) ?? findCycles(program);
  cyclesByProgram.set(program, cycles);
  return cycles.get(path ?? '') ?? [];
}
