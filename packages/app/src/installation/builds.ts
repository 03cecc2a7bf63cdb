import type { BuildView } from '@stepwell/contract';
import { buildOf, type Engine, SILENT_MS } from '@stepwell/engine';
import * as store from '@stepwell/store';

const UNUSED = { is_current: false, published_at: null, unfinished: 0, failed: 0, workflows: [], has_pending: false };

/** With those that only a worker has named so far. */
export async function listBuilds({ db }: Engine): Promise<BuildView[]> {
  const ofWorkers = (await store.listLiveProcesses(db, SILENT_MS)).flatMap(({ queues }) => buildOf(queues) ?? []);
  const uses = new Map((await store.listBuilds(db)).map((use) => [use.name, use]));
  return Array.from(new Set([...uses.keys(), ...ofWorkers]), (name) => {
    const { is_current, published_at, unfinished, failed, workflows, has_pending } = uses.get(name) ?? UNUSED;
    return {
      ...{
        name,
        unfinished,
        failed,
        workflows,
        isCurrent: is_current,
        publishedAt: published_at?.toISOString() ?? null,
      },
      workers: ofWorkers.filter((one) => one === name).length,
      isDrained: !is_current && !has_pending && unfinished + workflows.length === 0,
    };
  });
}
