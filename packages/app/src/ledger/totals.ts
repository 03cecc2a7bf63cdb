import type { FanOutView, Totals } from '@stepwell/contract';
import { type Db, type ItemTotal, listItemTotals } from '@stepwell/store';

function obtain<T extends object>(list: T[], identity: Partial<T>, rest: object): T {
  const isIt = (one: T): boolean => Object.entries(identity).every(([key, value]) => one[key as keyof T] === value);
  const found = list.find(isIt) ?? ({ ...identity, ...rest } as T);
  if (!list.includes(found)) list.push(found);
  return found;
}

/** Each total counts the items that took one trail of stages and now stand alike, which is all that a handoff needs. */
export async function readTotals(db: Db, run: string): Promise<Totals> {
  const totals = await listItemTotals(db, run);
  const fanOuts: FanOutView[] = [];
  const causes = new Map<string, Totals['causes'][number]>();
  const add = (counts: FanOutView['states'], { state, count }: ItemTotal): void => {
    counts[state] = (counts[state] ?? 0) + count;
  };

  // The longest trails come first, so that stages stand in the order in which items pass them.
  for (const total of totals.toSorted((a, b) => a.path.localeCompare(b.path) || b.trail.length - a.trail.length)) {
    const { path, stage, state, cause, count } = total;
    const fanOut = obtain(fanOuts, { path }, { total: 0, states: {}, stages: [], handoffs: [] });
    const stageOf = (name: string): FanOutView['stages'][number] =>
      obtain(fanOut.stages, { stage: name }, { reached: 0, left: 0, states: {} });
    const trail = total.trail === '' ? [] : total.trail.split('\n');
    trail.forEach((name, at) => {
      stageOf(name).reached += count;
      if (state === 'completed' || at < trail.indexOf(stage)) stageOf(name).left += count;
      const from = trail[at - 1];
      if (from !== undefined) obtain(fanOut.handoffs, { from, to: name }, { left: 0, reached: 0 }).reached += count;
    });
    fanOut.total += count;
    add(fanOut.states, total);
    if (trail.length > 0 || state !== 'completed') add(stageOf(stage).states, total);
    if (cause === null) continue;
    const identity = JSON.stringify([path, stage, cause]);
    causes.set(identity, { fanOut: path, stage, cause, count: count + (causes.get(identity)?.count ?? 0) });
  }
  for (const { stages, handoffs } of fanOuts) {
    for (const handoff of handoffs) handoff.left = stages.find(({ stage }) => stage === handoff.from)?.left ?? 0;
  }
  const sorted = [...causes.values()].sort((a, b) => b.count - a.count);
  return {
    fanOuts,
    dead: sorted.reduce((sum, { count }) => sum + count, 0),
    causes: sorted,
    causeCount: sorted.length,
  };
}
