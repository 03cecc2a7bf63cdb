import type { BuildView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useList } from '../api.ts';
import { UpgradeAll } from '../bulks/actions.tsx';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { count } from '../words.ts';

const runsOf = (build: string, number: number, query: Record<string, string>): ReactNode =>
  number > 0 ? <Link href={pathOf(['runs'], { build, ...query })}>{count(number)}</Link> : 0;

const COLUMNS: readonly Column<BuildView>[] = [
  { title: 'Build', cell: ({ name }) => <Link href={pathOf(['runs'], { build: name })}>{name}</Link> },
  {
    title: 'Is',
    cell: ({ isCurrent, isDrained }) => <Badge state={isCurrent ? 'current' : isDrained ? 'drained' : 'in_use'} />,
  },
  {
    title: 'Workers',
    look: 'number',
    cell: ({ workers, unfinished }) =>
      workers === 0 && unfinished > 0 ? <span className="alarm">none</span> : count(workers),
  },
  {
    title: 'Unfinished',
    look: 'number',
    cell: ({ name, unfinished }) => runsOf(name, unfinished, { unfinished: 'true' }),
  },
  { title: 'Failed', look: 'number', cell: ({ name, failed }) => runsOf(name, failed, { status: 'failed' }) },
  { title: 'Published', cell: ({ publishedAt }) => <Time at={publishedAt} /> },
  {
    title: '',
    look: 'number',
    cell: ({ name, isCurrent, unfinished }) =>
      !isCurrent && unfinished > 0 && <UpgradeAll label="Upgrade its runs" filter={{ build: name }} />,
  },
];

/** Most workspaces have none, and then see nothing of them. */
export function Builds(): ReactNode {
  const builds = useList('builds.list', {});
  return (
    Boolean(builds.data?.length) && (
      <Card title="Builds">
        <PagedTable pages={builds} columns={COLUMNS} keyOf={({ name }) => name} empty="" />
      </Card>
    )
  );
}
