import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { shortId } from '../words.ts';

export const toItems = (run: string, filter: object = {}): string =>
  pathOf(['ledger'], { tab: 'workflows', run, ...filter });

export function RunAt({ id, href }: { id: string; href: string }): ReactNode {
  return (
    <Link href={href} className="mono run" title={id}>
      {shortId(id)}
    </Link>
  );
}
