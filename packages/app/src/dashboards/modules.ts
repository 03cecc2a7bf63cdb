import type { DashboardView, Link } from '@stepwell/contract';
import { readGlob } from '@stepwell/language';
import { RE2JS } from 're2js';
import { countBy, sum } from '../tracking/overview.ts';
import { unique } from './counts.ts';
import type { Evidence } from './evidence.ts';
import { type Facts, isSameName } from './facts.ts';

const FAILED = ['dead', 'failed', 'rejected'];
const CANCELLED = ['cancelled', 'canceled'];
const DONE = ['completed', 'skipped'];

function statusOf(states: readonly string[]): DashboardView['moduleGroups'][number]['modules'][number]['status'] {
  if (states.length === 0) return 'not_attempted';
  if (states.some((state) => FAILED.includes(state))) return 'failed';
  if (states.every((state) => DONE.includes(state))) return 'completed';
  return states.every((state) => [...DONE, ...CANCELLED].includes(state)) ? 'cancelled' : 'in_progress';
}

function describeModule({ source, run, modules }: Evidence, name: string) {
  const totals = modules.filter(({ module }) => module === name);
  const link: Link =
    source === 'run'
      ? { to: 'run', filter: { workflow: name } }
      : { to: 'ledger', filter: { run: run?.id, module: name } };
  const states = countBy('state', totals);
  return { name, status: statusOf(Object.keys(states)), total: sum(totals), states, link };
}

/** A group's modules are the workflows that its patterns match, and any such name that only the ledger has. */
export function describeModuleGroups({ system, pipeline, workflows }: Facts, evidence: Evidence) {
  const names = unique(
    workflows.map(({ name }) => name),
    evidence.modules.map(({ module }) => module),
  ).sort();
  const groups = system?.moduleGroups.filter(({ id }) => pipeline?.modules.includes(id)) ?? [];
  return groups.map(({ id, title = id, role = null, workflowNamePatterns, excludeWorkflowNames }) => {
    const patterns = workflowNamePatterns.map((glob) =>
      RE2JS.compile(String(readGlob(glob)?.regex), RE2JS.CASE_INSENSITIVE),
    );
    const members = names.filter(
      (name) => patterns.some((one) => one.matches(name)) && !excludeWorkflowNames.some((one) => isSameName(one, name)),
    );
    return { id, title, role, modules: members.map((name) => describeModule(evidence, name)) };
  });
}
