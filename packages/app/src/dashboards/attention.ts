import type { DashboardView, Link } from '@stepwell/contract';
import type { Counts } from '../tracking/overview.ts';
import { type Evidence, SEVERITIES, type Severity } from './evidence.ts';
import { itemsLink, queueLink } from './links.ts';
import type { Work } from './view.ts';

type Concern = DashboardView['attention'][number] & { readonly severity: Severity };

/** The gravest come first, and nothing that needs a person is left out. A stage is told of under its phase, where it has one. */
export function findConcerns(
  { stages, phases, handoffs, moduleGroups, queues, pools }: Work,
  evidence: Evidence,
  lastStart: DashboardView['lastStart'],
): Concern[] {
  const found: Concern[] = [];
  const about =
    (subject: Concern['about'], id: string) =>
    (severity: Severity, count: Counts[string] | undefined, what: string, link: Link): void => {
      if (count) found.push({ about: subject, id, severity, message: `${what}: ${count}`, link });
    };

  if (lastStart?.status === 'failed') {
    const link: Link = { to: 'summary', filter: { run: lastStart.id } };
    found.push({ about: 'start', id: '', severity: 'error', message: 'The last run of the entry script failed', link });
  }
  for (const { severity, count, what, link } of evidence.troubles) about('ledger', '')(severity, count, what, link);
  for (const { stage, states, ledgerOnly } of stages) {
    const phase = phases.find((one) => one.stages.includes(stage));
    const tell = phase ? about('phase', phase.id) : about('stage', stage);
    for (const state of ['dead', 'failed'])
      tell('error', states[state], `Items ${state} at ${stage}`, itemsLink(evidence, { stage, state }));
    const unqueued = itemsLink(evidence, { stage, trouble: 'ledger_only' });
    tell('warning', ledgerOnly, `Items that wait at ${stage} in the ledger only`, unqueued);
  }
  for (const { from, to, stuck } of handoffs) {
    const link = itemsLink(evidence, { stage: from, state: 'completed' });
    about('handoff', `${from} → ${to}`)(
      'warning',
      stuck,
      `Items that completed ${from} and have not reached ${to}`,
      link,
    );
  }
  for (const { name, states, link } of moduleGroups.flatMap(({ modules }) => modules)) {
    for (const [state, what] of Object.entries({ dead: 'Dead', failed: 'Failed' }))
      about('module', name)('error', states[state], what, { ...link, filter: { ...link.filter, state } });
  }
  for (const { name, pending, dead, link } of queues) {
    const status = pools.find((pool) => pool.name === name)?.status ?? 'working';
    about('queue', name)('error', dead, 'Dead letters', queueLink(name, 'dead'));
    if (status !== 'working')
      about('queue', name)('warning', pending, `Items queued while its pool is ${status}`, link);
  }
  return found.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}
