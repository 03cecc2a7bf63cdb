import type { BulkView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Card, Page } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { count } from '../words.ts';

/** It says how many have been dealt with, and so has no colour of success. */
export function Reached({ reached, total }: BulkView): ReactNode {
  return (
    <span className="row">
      <progress value={reached} max={total} aria-label="Reached" />
      {count(reached)} of {count(total)}
    </span>
  );
}

const COLUMNS: readonly Column<BulkView>[] = [
  {
    title: 'Bulk action',
    cell: ({ id }) => (
      <Link href={pathOf(['bulks', id])} className="mono">
        {id}
      </Link>
    ),
  },
  { title: 'Status', cell: ({ status }) => <Badge state={status} /> },
  { title: 'Workflows', look: 'wide', cell: ({ workflows }) => <Brief of={workflows.join(', ')} /> },
  { title: 'Reached', cell: (bulk) => <Reached {...bulk} /> },
  { title: 'By', cell: ({ by }) => <Brief of={by} /> },
  { title: 'Asked', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function BulksPage(): ReactNode {
  return (
    <Page title="Bulk actions" above={<Link href="/runs">Runs</Link>}>
      <Card>
        <PagedTable
          pages={usePages('bulks.list', {})}
          columns={COLUMNS}
          keyOf={({ id }) => id}
          empty="There has been none. Set a filter on the Runs page to replay, cancel or upgrade all that it chooses."
        />
      </Card>
    </Page>
  );
}
