import type { DashboardView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { spaced } from '../words.ts';

type Pointer = DashboardView['links'][number];

function addressOf({ to, filter }: Pointer, operation: string): string {
  switch (to) {
    case 'queue':
      // One queue's pending items are what it shows without a state.
      return pathOf(['queues'], filter.queue && filter.state === 'pending' ? { queue: filter.queue } : filter);
    case 'ledger':
      return pathOf(['ledger'], { tab: 'scripts', ...filter });
    case 'run':
      // Without a run there are no items to filter: the link is to a workflow's runs.
      return filter.run
        ? pathOf(['ledger'], { tab: 'workflows', ...filter })
        : pathOf(['runs'], { workflow: filter.workflow, status: filter.state === 'failed' ? 'failed' : null });
    case 'summary':
      return pathOf(['runs', String(filter.run)]);
    case 'script':
    case 'runbook':
      return pathOf(['control'], { operation, tab: to, ...filter });
  }
}

function labelOf({ to, filter }: Pointer): string {
  if (to === 'queue') return filter.queue ? `Queue ${filter.queue}` : 'Queues';
  if (to === 'script' || to === 'runbook') return to === 'script' ? 'Entry script' : 'Runbook';
  return ['Ledger', [filter.stage, filter.state && spaced(filter.state)].filter(Boolean).join(', ')]
    .filter(Boolean)
    .join(': ');
}

/** Leads to the page that the operation points at, with its filter set. */
export function Go({ link, from, children }: { link: Pointer; from: string; children?: ReactNode }): ReactNode {
  return <Link href={addressOf(link, from)}>{children ?? labelOf(link)}</Link>;
}

export function Links({ links, from }: { links: readonly Pointer[]; from: string }): ReactNode {
  return (
    <span className="row chips">
      {links.map((link) => (
        <Go key={JSON.stringify(link)} link={link} from={from} />
      ))}
    </span>
  );
}
