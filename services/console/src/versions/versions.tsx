import type { Row } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useList } from '../api.ts';
import { UpgradeAll } from '../bulks/actions.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { count } from '../words.ts';

type Version = Row<'versions.list'>;

const isOld = ({ current, isCurrent }: Version): boolean => current !== null && !isCurrent;

const BUILD: Column<Version> = {
  title: 'Build',
  cell: ({ workflow, build }) => build && <Link href={pathOf(['runs'], { workflow, build })}>{build}</Link>,
};

const columnsWith = (builds: readonly Column<Version>[]): Column<Version>[] => [
  {
    title: 'Version',
    cell: ({ workflow, version }) => (
      <Link href={pathOf(['runs'], { workflow, version, unfinished: 'true' })} className="mono">
        {version}
      </Link>
    ),
  },
  {
    title: 'Is',
    cell: ({ isCurrent }) => (
      <span className={`badge ${isCurrent ? 'good' : 'wait'}`}>{isCurrent ? 'current' : 'old'}</span>
    ),
  },
  ...builds,
  { title: 'Unfinished runs', look: 'number', cell: ({ unfinished }) => count(unfinished) },
  { title: 'Oldest run', cell: ({ oldestAt }) => <Time at={oldestAt} /> },
  {
    title: '',
    look: 'number',
    cell: (row) =>
      isOld(row) && <UpgradeAll label="Upgrade these" filter={{ workflow: row.workflow, version: row.version }} />,
  },
];

export function Versions({ workflow }: { workflow: string }): ReactNode {
  const versions = useList('versions.list', { workflow });
  const rows = versions.data ?? [];
  return (
    <Card
      title="Versions with unfinished runs"
      actions={
        rows.some(isOld) && (
          <>
            <span className="faint">
              The current one is <code>{rows[0]?.current}</code>
            </span>
            <UpgradeAll filter={{ workflow }} />
          </>
        )
      }
    >
      <PagedTable
        pages={versions}
        columns={columnsWith(rows.some(({ build }) => build) ? [BUILD] : [])}
        keyOf={({ version }) => version}
        empty="All of its runs have ended."
      />
    </Card>
  );
}
