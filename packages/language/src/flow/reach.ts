import type { Path, Program } from '../program.ts';
import { ControlFlow } from './control-flow.ts';

/** Gives the steps that can begin once a step has, without a further round or branch of the loops and forks in `around`. */
export function reachableSteps({ steps, first }: Program): (from: Path, around: readonly Path[]) => Set<Path> {
  const flow = new ControlFlow(steps, first);
  return (from, around) => {
    const reached = new Set(flow.entryOf(from)?.next);
    for (const { begins, next, onError } of reached)
      if (begins === undefined || !around.includes(begins)) for (const one of [...next, ...onError]) reached.add(one);
    return new Set(
      steps.flatMap(({ path }) => {
        const entry = flow.entryOf(path);
        return entry && reached.has(entry) ? path : [];
      }),
    );
  };
}
