import type { TrackedTotal } from '@stepwell/store';

/** Counts where the items have been from their trails, as a dashboard does. A trail begins again with each run. */
export function flowOf(totals: readonly TrackedTotal[]) {
  const reached = new Map<string, number>();
  const handoffs = new Map<string, { from: string; to: string; count: number }>();
  const trails = totals.map(({ trail, count }) => ({ visited: trail.split('\n'), count }));
  // The longest trails come first, so that stages stand in the order in which items pass them.
  for (const { visited, count } of trails.sort((a, b) => b.visited.length - a.visited.length)) {
    for (const [at, to] of visited.entries()) {
      reached.set(to, (reached.get(to) ?? 0) + count);
      const from = visited[at - 1];
      if (from === undefined) continue;
      const key = `${from}\n${to}`;
      handoffs.set(key, { from, to, count: (handoffs.get(key)?.count ?? 0) + count });
    }
  }
  const stages = Array.from(reached, ([stage, count]) => ({ stage, reached: count }));
  return { stages, handoffs: [...handoffs.values()] };
}
