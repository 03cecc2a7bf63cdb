// Without an engine, as before there is a database, a dashboard shows that nothing has happened yet.
import type { DashboardList, DashboardView } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { withSuggestion } from '@stepwell/expressions';
import { type Db, inSnapshot } from '@stepwell/store';
import { type Manifest, readManifest, type Workspace } from '@stepwell/workspace';
import { NotFound } from '../errors.ts';
import { readEvidence } from './evidence.ts';
import { type Facts, factsOf, listKnownWorkflows, readQueueFacts, type SharedFacts } from './facts.ts';
import { readLastStart } from './last-start.ts';
import { describeDashboard } from './view.ts';

interface Place {
  readonly workspace: Workspace;
  readonly engine?: Engine;
}

/** A manifest that breaks leaves its last good version in use. */
const manifests = new WeakMap<Workspace, Manifest>();

/** Queues and the ledger are compared with each other, so `read` sees both as they were at one moment. */
async function look<T>({ workspace, engine }: Place, read: (shared: SharedFacts, db?: Db) => Promise<T>): Promise<T> {
  const manifest = readManifest(workspace.settings, manifests.get(workspace));
  manifests.set(workspace, manifest);
  const workflows = await listKnownWorkflows(engine, workspace);
  const readIn = async (db?: Db): Promise<T> =>
    read({ workspace, manifest, workflows, ...(await readQueueFacts(db)) }, db);
  return engine ? inSnapshot(engine.db, readIn) : readIn();
}

function findDashboard(shared: SharedFacts, id: string): Facts {
  const { dashboards, faults } = shared.manifest;
  const dashboard = dashboards.find((one) => one.id === id);
  if (dashboard) return factsOf(shared, dashboard);
  const ids = dashboards.map((one) => one.id);
  throw new NotFound([withSuggestion(`There is no operation "${id}"`, id, ids), ...faults].join('\n'));
}

async function describe(db: Db | undefined, facts: Facts, run?: string): Promise<DashboardView> {
  return describeDashboard(facts, await readEvidence(db, facts, run), await readLastStart(db, facts));
}

export function readDashboard(place: Place, id: string, run?: string): Promise<DashboardView> {
  return look(place, (shared, db) => describe(db, findDashboard(shared, id), run));
}

export function listDashboards(place: Place): Promise<DashboardList> {
  return look(place, async (shared, db) => {
    const { dashboards, systems, faults } = shared.manifest;
    const data = [];
    for (const dashboard of dashboards) {
      const view = await describe(db, factsOf(shared, dashboard));
      const { id, title, summary, system, pipeline, workflow, start } = view;
      const needsAttention = view.attention.length + view.ledger.attention.length > 0;
      data.push({ id, title, summary, system, pipeline, workflow, start, needsAttention });
    }
    return { data, systems, faults };
  });
}
