import fs from 'node:fs';
import path from 'node:path';
import type { DashboardView } from '@stepwell/contract';
import { type PREFLIGHT_CHECKS, readLedgerSchema } from '@stepwell/workspace';
import { describeQueue, unique } from './counts.ts';
import type { Evidence } from './evidence.ts';
import { type Facts, isSameName } from './facts.ts';

type CheckId = (typeof PREFLIGHT_CHECKS)[number];
type Verdict = [status: DashboardView['preflight'][number]['status'], message: string];

export interface Check {
  readonly id: CheckId;
  /** Any check that fails refuses a start, whether it is shown or not. */
  readonly status: Verdict[0];
  readonly message: string;
}

const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');

export function expectedQueues({ dashboard, pipeline }: Facts): string[] {
  const slices = [...dashboard.phases, ...dashboard.focusAreas].flatMap(({ queues }) => queues);
  const between = pipeline?.handoffs.flatMap(({ viaQueue }) => viaQueue ?? []);
  return unique(dashboard.expectedQueues, slices, pipeline?.queues, between);
}

export function expectedPools({ dashboard, pipeline }: Facts): string[] {
  return unique(dashboard.expectedWorkerPools, ...dashboard.phases.map(({ workers }) => workers), pipeline?.workers);
}

export function hasFile({ workspace }: Facts, file: string): boolean {
  const whole = path.join(workspace.settings.workspace, file);
  return fs.existsSync(whole) && fs.statSync(whole).isFile();
}

function allThere(what: string, names: string[], isThere: (name: string) => boolean, lack: string): Verdict {
  const missing = names.filter((name) => !isThere(name));
  if (names.length === 0) return ['skipped', `It expects no ${what}.`];
  return missing.length > 0 ? ['warn', `${lack}: ${quoted(missing)}.`] : ['pass', `Its ${what} are known.`];
}

const CHECKS: Record<CheckId, (facts: Facts, evidence: Evidence) => Verdict> = {
  'workspace-open': ({ workspace }) => ['pass', `The workspace is "${path.basename(workspace.settings.workspace)}".`],

  'manifest-loaded': ({ manifest: { faults } }) =>
    faults.length > 0
      ? ['warn', `A manifest is broken, and its last good version is used, if any: ${faults[0]?.split('\n')[0]}`]
      : ['pass', 'The manifests are loaded.'],

  'workflow-known'({ workflowName, workflow }) {
    if (workflowName === undefined) return ['skipped', 'It names no workflow.'];
    return workflow ? ['pass', `"${workflow.name}" exists.`] : ['fail', `There is no workflow "${workflowName}".`];
  },

  'active-workflow'({ workflowName, workflow, active }) {
    if (workflowName === undefined) return ['skipped', 'It names no workflow.'];
    if (workflow?.folder === null) return ['pass', `"${workflowName}" is always active.`];
    const needed = workflow?.folder ?? workflowName;
    if (isSameName(needed, active)) return ['pass', `"${needed}" is active.`];
    return ['fail', `It needs "${needed}" as the active workflow, and ${active === null ? 'none' : `"${active}"`} is.`];
  },

  'entry-script'(facts) {
    const { entryScript } = facts.dashboard;
    if (entryScript === undefined) return ['skipped', 'It has no entry script.'];
    return hasFile(facts, entryScript)
      ? ['pass', `${entryScript} exists.`]
      : ['fail', `There is no file ${entryScript}.`];
  },

  'ledger-available'({ workspace, dashboard, ledgerName }) {
    const report = ledgerName && readLedgerSchema(workspace.settings, ledgerName)?.report;
    if (!report) return ['pass', 'The ledger takes changes.'];
    return [dashboard.ledgerRequired ? 'fail' : 'warn', `The ledger's schema is broken: ${report.split('\n')[0]}`];
  },

  'queues-exist': (facts) =>
    allThere(
      'queues',
      expectedQueues(facts),
      (name) => describeQueue(facts, name).exists,
      'Without an item or a pool yet',
    ),

  'pools-known': (facts) =>
    allThere('pools', expectedPools(facts), (name) => facts.pools.has(name), 'No pool is published for'),

  'ledger-attention': (_, { attention: [first] }) =>
    first
      ? ['warn', `The ledger needs attention. ${first.message}`]
      : ['pass', 'Nothing in the ledger needs attention.'],
};

export function runChecks(facts: Facts, evidence: Evidence): Check[] {
  return Object.entries(CHECKS).map(([id, check]) => {
    const [status, message] = check(facts, evidence);
    return { id: id as CheckId, status, message };
  });
}
