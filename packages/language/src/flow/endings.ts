// Finds the steps after which a run can end without a `return`.
import type { Jump, Path, Step } from '../program.ts';

/** A way to leave a step, other than by `return` or a failure. `from` is the step that was the last to run. */
interface Exit {
  readonly jump?: Jump;
  readonly from?: Step;
}

export function stepsThatEndBare(steps: readonly Step[], first: Path | null): (Step | undefined)[] {
  const byPath = new Map<Path | null | undefined, Step>(steps.map((step) => [step.path, step]));

  const ofList = (start: Path | null | undefined): Exit[] => {
    const own = new Set<Step | undefined>();
    for (let step = byPath.get(start); step; step = byPath.get(step.following)) own.add(step);
    const reached = new Set([...own].slice(0, 1) as Step[]);
    const exits: Exit[] = own.size === 0 ? [{}] : [];
    for (const step of reached) {
      for (const { jump = step.next, from = step } of ofStep(step)) {
        const target = byPath.get(jump ? (jump.kind === 'step' ? jump.path : null) : step.following);
        if (target && own.has(target)) reached.add(target);
        else exits.push({ jump, from });
      }
    }
    return exits;
  };

  const outOfRepetition = (exits: Exit[]): Exit[] => [
    {},
    ...exits.filter(({ jump }) => jump?.kind === 'step' || jump?.kind === 'end'),
  ];

  const ofStep = (step: Step): Exit[] => {
    switch (step.kind) {
      case 'return':
      case 'raise':
        return [];
      case 'block':
        return ofList(step.first);
      case 'loop':
        return outOfRepetition(ofList(step.first));
      case 'fork':
        return outOfRepetition(step.bodies.flatMap(ofList));
      case 'switch': {
        const isTotal = step.cases.some(({ condition }) => condition.kind === 'literal' && condition.value === true);
        return [...step.cases.flatMap(({ body }) => ofList(body)), ...(isTotal ? [] : [{}])];
      }
      case 'try': {
        const exits = [...ofList(step.body), ...(step.except ? ofList(step.except.body) : [])];
        const cleanUp = ofList(step.finally);
        return [...(cleanUp.some(({ jump }) => !jump) ? exits : []), ...cleanUp.filter(({ jump }) => jump)];
      }
      default:
        return [{}];
    }
  };

  return ofList(first).map(({ from }) => from);
}
