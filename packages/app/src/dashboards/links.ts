import type { Link } from '@stepwell/contract';
import type { Evidence } from './evidence.ts';

export const queueLink = (queue?: string, state?: string): Link => ({ to: 'queue', filter: { queue, state } });

export function itemsLink({ source, scope }: Evidence, filter: Link['filter'] = {}): Link {
  return { to: source === 'run' ? 'run' : 'ledger', filter: { ...scope, ...filter } };
}
