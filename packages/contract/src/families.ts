// Puts a selection of runs in the order in which they can be acted on.
import type { RunView } from './views/runs.ts';

type Relative = Pick<RunView, 'id' | 'parent' | 'root' | 'createdAt'>;

/** Each family once, at the place of its first run. */
export function byFamily<Run extends Relative>(runs: readonly Run[]): Run[][] {
  const families = new Map<string, Run[]>();
  for (const run of runs) {
    const family = families.get(run.root ?? run.id) ?? [];
    families.set(run.root ?? run.id, family);
    family.push(run);
  }
  return [...families.values()];
}

/** A parent that is cancelled before its child never sees that child's end as a failure. A child is the younger of the two. */
export function parentsFirst<Run extends Relative>(runs: readonly Run[]): Run[] {
  const rank = ({ parent, createdAt }: Run): string => (parent === null ? '' : createdAt);
  return runs.toSorted((a, b) => rank(a).localeCompare(rank(b)));
}
