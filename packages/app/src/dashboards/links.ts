import type { Evidence } from './evidence.ts';

export const LINK_TARGETS = ['queue', 'ledger', 'run', 'script', 'runbook'] as const;

/** Where to look next. The filter of a link to the ledger has the names of that list's query. */
export interface Link {
  readonly to: (typeof LINK_TARGETS)[number];
  readonly filter: Readonly<Record<string, string | undefined>>;
}

export const queueLink = (queue?: string, state?: string): Link => ({ to: 'queue', filter: { queue, state } });

export function itemsLink({ source, scope }: Evidence, filter: Link['filter'] = {}): Link {
  return { to: source === 'run' ? 'run' : 'ledger', filter: { ...scope, ...filter } };
}
