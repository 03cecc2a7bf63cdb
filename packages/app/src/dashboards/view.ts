import type { DashboardView, Link } from '@stepwell/contract';
import type { Dashboard } from '@stepwell/workspace';
import { describeActions, whyNotStart } from './actions.ts';
import { findConcerns } from './attention.ts';
import { countItems, describeHandoff, describePool, describeQueue, describeSlice, unique } from './counts.ts';
import type { Evidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import { itemsLink } from './links.ts';
import { describeModuleGroups } from './modules.ts';
import { expectedPools, expectedQueues, runChecks } from './preflight.ts';

/** An object's keys are the titles of its sections. */
function sectionsOf(title: string, prose: Dashboard['help']): { title: string; paragraphs: string[] }[] {
  if (prose === undefined) return [];
  if (typeof prose === 'string' || Array.isArray(prose)) return [{ title, paragraphs: [prose].flat() }];
  return Object.entries(prose).flatMap(([key, text]) => sectionsOf(key, text));
}

function describeWork(facts: Facts, evidence: Evidence) {
  const { dashboard, pipeline } = facts;
  const stages = unique(
    pipeline?.stages,
    dashboard.relatedLedgerStages,
    dashboard.phases.flatMap((phase) => phase.stages),
    evidence.totals.map(({ stage }) => stage),
  );
  return {
    queues: expectedQueues(facts).map((name) => describeQueue(facts, name)),
    pools: expectedPools(facts).map((name) => describePool(facts, name)),
    stages: stages.map((stage) => ({
      stage,
      ...countItems(facts, evidence, [stage]),
      link: itemsLink(evidence, { stage }),
    })),
    phases: dashboard.phases.map((phase) => ({
      ...describeSlice(facts, evidence, phase),
      pools: phase.workers.map((name) => describePool(facts, name)),
    })),
    focusAreas: dashboard.focusAreas.map((area) => ({
      ...describeSlice(facts, evidence, area),
      actions: area.actions,
    })),
    handoffs: pipeline?.handoffs.map((handoff) => describeHandoff(facts, evidence, handoff)) ?? [],
    moduleGroups: describeModuleGroups(facts, evidence),
  };
}

export type Work = ReturnType<typeof describeWork>;

export function describeDashboard(
  facts: Facts,
  evidence: Evidence,
  lastStart: DashboardView['lastStart'],
): DashboardView {
  const { id, title = id, summary = null, entryScript = null, ...dashboard } = facts.dashboard;
  const checks = runChecks(facts, evidence);
  const work = describeWork(facts, evidence);
  const reason = whyNotStart(facts, checks);
  const runbook = [...sectionsOf('help', dashboard.help), ...sectionsOf('prerequisites', dashboard.prerequisites)];
  const links: Link[] = [...work.queues.map(({ link }) => link), itemsLink(evidence)];
  if (runbook.length > 0) links.push({ to: 'runbook', filter: { operation: id } });
  if (entryScript !== null) links.push({ to: 'script', filter: { path: entryScript } });
  const { source, run, scope, attention } = evidence;
  return {
    ...{ id, title, summary, system: facts.system?.id ?? null, pipeline: facts.pipeline?.id ?? null },
    workflow: {
      name: facts.workflowName ?? null,
      active: facts.active,
      isRight: checks.every((check) => check.id !== 'active-workflow' || check.status !== 'fail'),
    },
    start: { entryScript, isEnabled: reason === null, reason },
    lastStart,
    runbook,
    preflight: checks.filter((check) => dashboard.preflightChecks.includes(check.id)),
    ledger: { source, workflow: facts.ledgerName ?? null, isRequired: dashboard.ledgerRequired, run, scope, attention },
    ...work,
    attention: findConcerns(work, evidence, lastStart),
    actions: describeActions(facts, evidence, checks),
    links,
    relatedConsoles: dashboard.relatedConsoles,
    faults: facts.manifest.faults,
  };
}
