import path from 'node:path';
import type { Engine } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { type Dashboard, listFolders, type Manifest, type System, type Workspace } from '@stepwell/workspace';

export interface KnownWorkflow {
  readonly name: string;
  readonly isYaml: boolean;
  /** The folder that must be active for it; null for a YAML file outside any. */
  readonly folder: string | null;
}

/** What all of a workspace's dashboards are judged by. */
export interface SharedFacts {
  readonly workspace: Workspace;
  readonly manifest: Manifest;
  readonly active: string | null;
  /** The folders come first. */
  readonly workflows: readonly KnownWorkflow[];
  readonly queues: ReadonlyMap<string, store.QueueTotals>;
  /** For each queue, the pool that counts. */
  readonly pools: ReadonlyMap<string, store.StoredPool>;
}

export interface Facts extends SharedFacts {
  readonly dashboard: Dashboard;
  readonly system?: System;
  readonly pipeline?: System['pipelines'][number];
  readonly workflowName?: string;
  /** Absent where the name is not known. */
  readonly workflow?: KnownWorkflow;
  readonly ledgerName?: string;
}

export const isSameName = (a: string, b: string | null): boolean => a.toLowerCase() === b?.toLowerCase();

/** Where no service has published any, they are the workspace's files. */
async function listYamlWorkflows(engine: Engine | undefined, workspace: Workspace) {
  const definitions = [];
  if (engine) {
    for (const { definition } of await store.listWorkflows(engine.db))
      definitions.push(await engine.definitions.get(engine.db, definition));
  }
  if (definitions.length > 0) return definitions;
  return (await workspace.loadWorkflows()).flatMap(({ definition }) => definition ?? []);
}

export async function listKnownWorkflows(engine: Engine | undefined, workspace: Workspace): Promise<KnownWorkflow[]> {
  const folders = listFolders(workspace.settings).map((name) => ({ name, isYaml: false, folder: name }));
  const files = (await listYamlWorkflows(engine, workspace)).map(({ file, program }) => {
    const [above, folder = null] = path.dirname(file).split(path.sep).slice(-2);
    const isInFolder = above === 'workflows' && folders.some(({ name }) => name === folder);
    return { name: program.name, isYaml: true, folder: isInFolder ? folder : null };
  });
  return [...folders, ...files];
}

export async function readQueueFacts(
  db: store.Db | undefined,
): Promise<Pick<SharedFacts, 'active' | 'queues' | 'pools'>> {
  const queues = db ? await store.queueTotals(db) : [];
  const pools = db ? await store.listPools(db) : [];
  return {
    active: db ? await store.readActiveLayer(db) : null,
    queues: new Map(queues.map((totals) => [totals.queue, totals])),
    pools: new Map(pools.toReversed().map((pool) => [pool.queue, pool])),
  };
}

/** A dashboard belongs to the first pipeline that lists it, or else to the first with its workflow. */
export function factsOf(around: SharedFacts, dashboard: Dashboard): Facts {
  const all = around.manifest.systems.flatMap((system) => system.pipelines.map((pipeline) => ({ system, pipeline })));
  const place =
    all.find(({ pipeline }) => pipeline.operations.includes(dashboard.id)) ??
    all.find(({ pipeline }) => pipeline.workflowName && pipeline.workflowName === dashboard.workflowName);
  const workflowName = dashboard.workflowName ?? place?.pipeline.workflowName;
  const workflow = around.workflows.find(({ name, isYaml }) =>
    isYaml ? name === workflowName : isSameName(name, workflowName ?? null),
  );
  const ledgerName = place?.pipeline.ledgerWorkflowName ?? place?.pipeline.workflowName ?? workflowName;
  return { ...around, ...place, dashboard, workflowName, workflow, ledgerName };
}
