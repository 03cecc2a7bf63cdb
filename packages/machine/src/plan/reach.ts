import type { Plan, PlanNode } from '@stepwell/language';

interface Index {
  readonly followers: number[][];
  readonly children: number[][];
  readonly reaches: Map<number, Set<number>>;
}

const indexes = new WeakMap<Plan, Index>();

function indexOf(plan: Plan): Index {
  const invert = (edges: 'after' | 'parents'): number[][] => {
    const inverse = plan.nodes.map((): number[] => []);
    for (const [index, node] of plan.nodes.entries()) for (const before of node[edges]) inverse[before]?.push(index);
    return inverse;
  };
  const index = indexes.get(plan) ?? { followers: invert('after'), children: invert('parents'), reaches: new Map() };
  indexes.set(plan, index);
  return index;
}

/** For each node, those that wait for it. */
export function followersOf(plan: Plan): readonly (readonly number[])[] {
  return indexOf(plan).followers;
}

/** Whether `node` is `from`, or follows from it. */
function reaches(plan: Plan, from: number | null, node: number | null): boolean {
  if (from === null || node === null) return false;
  const { children, reaches: known } = indexOf(plan);
  if (!known.has(from)) {
    const found = new Set([from]);
    for (const one of found) for (const child of children[one] ?? []) found.add(child);
    known.set(from, found);
  }
  return known.get(from)?.has(node) ?? false;
}

/**
 * Whether a node lies only on branches that were not taken. Another node's choice of it wins, unless that choice
 * merely led to the one that passed it over, or was made on a way that that one had not taken.
 */
export function isPassedOver(plan: Plan, routes: ReadonlyMap<string, number | null>, node: number): boolean {
  const choices = Array.from(routes, ([by, winner]) => ({ by: Number(by), winner }));
  const inFavour = choices.filter(({ winner }) => reaches(plan, winner, node));
  return choices.some(
    ({ by, winner }) =>
      !reaches(plan, winner, node) &&
      plan.nodes[by]?.targets?.some((target) => reaches(plan, target, node)) &&
      !inFavour.some(
        (other) =>
          !reaches(plan, other.winner, by) && (!reaches(plan, by, other.by) || reaches(plan, winner, other.winner)),
      ),
  );
}

export const nodeOf = (plan: Plan, index: number): PlanNode => plan.nodes[index] as PlanNode;

/** Under which its results stand: its own id, and those of the steps inside it. */
export const idsOf = ({ id, inside }: PlanNode): string[] => [id, ...inside];
