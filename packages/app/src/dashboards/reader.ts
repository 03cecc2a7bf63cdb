// Without an engine, as before there is a database, a dashboard shows that nothing has happened yet.
import type { DashboardList, DashboardView } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { withSuggestion } from '@stepwell/expressions';
import { type Manifest, readManifest, type Workspace } from '@stepwell/workspace';
import { NotFound } from '../errors.ts';
import { readEvidence } from './evidence.ts';
import { type Facts, factsOf, readSharedFacts, type SharedFacts } from './facts.ts';
import { describeDashboard } from './view.ts';

interface Place {
  readonly workspace: Workspace;
  readonly engine?: Engine;
}

/** A manifest that breaks leaves its last good version in use. */
const manifests = new WeakMap<Workspace, Manifest>();

function look({ workspace, engine }: Place): Promise<SharedFacts> {
  const manifest = readManifest(workspace.settings, manifests.get(workspace));
  manifests.set(workspace, manifest);
  return readSharedFacts(engine, workspace, manifest);
}

export async function findDashboard(place: Place, id: string): Promise<Facts> {
  const shared = await look(place);
  const { dashboards, faults } = shared.manifest;
  const dashboard = dashboards.find((one) => one.id === id);
  if (dashboard) return factsOf(shared, dashboard);
  const ids = dashboards.map((one) => one.id);
  throw new NotFound([withSuggestion(`There is no operation "${id}"`, id, ids), ...faults].join('\n'));
}

export async function readDashboard(place: Place, id: string, run?: string): Promise<DashboardView> {
  const facts = await findDashboard(place, id);
  return describeDashboard(facts, await readEvidence(place.engine, facts, run));
}

export async function listDashboards(place: Place): Promise<DashboardList> {
  const shared = await look(place);
  const { dashboards, systems, faults } = shared.manifest;
  const data = [];
  for (const facts of dashboards.map((dashboard) => factsOf(shared, dashboard))) {
    const view = describeDashboard(facts, await readEvidence(place.engine, facts));
    const { id, title, summary, system, pipeline, workflow, start } = view;
    const needsAttention = view.attention.length + view.ledger.attention.length > 0;
    data.push({ id, title, summary, system, pipeline, workflow, start, needsAttention });
  }
  return { data, systems, faults };
}
