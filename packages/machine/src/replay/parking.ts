import { encode, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';

/** What the ledger keeps of a branch that failed or was cancelled, beside its variables. */
export type Parked = Pick<Branch, 'item' | 'place'> &
  Required<Pick<Branch, 'entry' | 'mark'>> & { readonly index: number };

export function park({ state }: Context, { id, origin, item, place, entry, mark }: Branch): string {
  return `[${JSON.stringify({ index: origin?.index, item, place, entry, mark })},${encode(state.variables.of(id))}]`;
}

export function unpark(stored: Value): { parked: Parked; variables: ValueMap } {
  const [parked, variables] = stored as [Value, ValueMap];
  return { parked: toPlain(parked) as Parked, variables };
}

/**
 * Keeps the outer variables that a fan-out's steps read, as they are at its end, so that its failed items can run again
 * after the run has gone on. Those that never change are not copied, and shared ones stay the run's own.
 */
export function keepSurroundings(context: Context, parent: Branch, frame: ForkFrame, step: StepOf<'fork'>): void {
  const { variables } = context.state;
  const scope = new BranchScope(context, parent);
  const isRoots = (name: string): boolean => scope.read(name) === variables.get(ROOT, name);
  const kept = step.reads
    .filter((name) => !(isRoots(name) && (step.shared.includes(name) || context.program.constants?.includes(name))))
    .flatMap((name) =>
      name === 'run' || scope.read(name) === undefined ? [] : [[name, scope.read(name) ?? null] as const],
    );
  variables.set(
    ROOT,
    HIDDEN.past(frame.id),
    new Map<string, Value>().set('path', step.path).set('variables', new Map(kept)),
  );
}
