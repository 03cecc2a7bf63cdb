import type { BuildView } from '@stepwell/contract';
import { buildOf, type Engine, SILENT_MS } from '@stepwell/engine';
import * as store from '@stepwell/store';

const UNUSED = { is_current: false, published_at: null, unfinished: 0, failed: 0, workflows: [] };

/** With those that only a worker has named so far. */
export async function listBuilds({ db }: Engine): Promise<BuildView[]> {
  const ofWorkers = (await store.listLiveProcesses(db, SILENT_MS)).flatMap(({ queues }) => buildOf(queues) ?? []);
  const uses = new Map((await store.listBuilds(db)).map((use) => [use.name, use]));
  const isBusy = (use: store.BuildUse): boolean =>
    use.is_current || use.has_pending || use.unfinished + use.workflows.length > 0;
  const needed = new Set([...uses.values()].filter(isBusy).map(({ name }) => name));
  for (const name of needed) for (const used of uses.get(name)?.uses ?? []) needed.add(used);
  return Array.from(new Set([...uses.keys(), ...ofWorkers]), (name) => {
    const { is_current, published_at, unfinished, failed, workflows } = uses.get(name) ?? UNUSED;
    const workers = ofWorkers.filter((one) => one === name).length;
    const isComing = !published_at && workers > 0;
    return {
      ...{ name, workers, unfinished, failed, workflows, isCurrent: is_current },
      publishedAt: published_at?.toISOString() ?? null,
      isDrained: !needed.has(name) && !isComing,
    };
  });
}
