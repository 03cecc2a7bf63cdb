import type { Link } from '@stepwell/contract';
import type { Dashboard } from '@stepwell/workspace';
import { describeQueue } from './counts.ts';
import type { Evidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import { itemsLink, queueLink } from './links.ts';
import { type Check, expectedPools, hasFile } from './preflight.ts';

type Action = Dashboard['actions'][number];

/** Null where it may be started. */
export function whyNotStart({ dashboard }: Facts, checks: readonly Check[]): string | null {
  if (dashboard.entryScript === undefined)
    return 'It has no entry script: it is for inspecting, resuming and recovering.';
  return checks.find(({ status }) => status === 'fail')?.message ?? null;
}

/** The pools that an action names, or else the dashboard's, of those that a resume can make work. */
function resumable(facts: Facts, { queue }: Action): string[] {
  const names = queue === undefined ? expectedPools(facts) : [queue];
  return names.filter((name) => ['paused', 'stopped'].includes(String(facts.pools.get(name)?.status)));
}

function whyNotResume(facts: Facts, action: Action): string | null {
  if (resumable(facts, action).length > 0) return null;
  if (action.queue === undefined) return 'None of its pools is paused or stopped.';
  const pool = facts.pools.get(action.queue);
  if (!pool) return `The queue "${action.queue}" has no pool.`;
  if (pool.status === 'inactive') return `The pool of "${action.queue}" works only while "${pool.layer}" is active.`;
  return `The pool of "${action.queue}" is neither paused nor stopped.`;
}

function judge(
  facts: Facts,
  evidence: Evidence,
  checks: readonly Check[],
  action: Action,
): [string | null, Link | null] {
  const { kind, queue, stage, state, search, script = facts.dashboard.entryScript } = action;
  switch (kind) {
    case 'start':
      return [whyNotStart(facts, checks), null];
    case 'resume-workers':
      return [whyNotResume(facts, action), queueLink(queue)];
    case 'open-queue': {
      const isThere = queue === undefined || describeQueue(facts, queue).exists;
      return [isThere ? null : `There is no queue "${queue}" yet.`, queueLink(queue, state)];
    }
    case 'open-ledger':
      return [null, itemsLink(evidence, { stage, state, search })];
    case 'open-script':
      if (script === undefined) return ['It names no script, and there is no entry script.', null];
      return [
        hasFile(facts, script) ? null : `There is no file ${script}.`,
        { to: 'script', filter: { path: script } },
      ];
  }
}

export function describeActions(facts: Facts, evidence: Evidence, checks: readonly Check[]) {
  return facts.dashboard.actions.map((action) => {
    const { id, title = id, kind, targetConsole = null } = action;
    const [reason, link] = judge(facts, evidence, checks, action);
    const pools = kind === 'resume-workers' ? resumable(facts, action) : [];
    return { id, title, kind, targetConsole, isEnabled: reason === null, reason, link, pools };
  });
}
