import type { TriggerView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { useList } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/values.tsx';

const COLUMNS: readonly Column<TriggerView>[] = [
  { title: 'Starts', cell: ({ workflow }) => workflow },
  { title: 'Kind', cell: ({ kind }) => kind },
  {
    title: 'On',
    look: 'wide',
    cell: ({ on, timezone }) => (
      <>
        <code>{on}</code> <span className="faint">{timezone}</span>
      </>
    ),
  },
  { title: 'State', cell: ({ isActive }) => <Badge state={isActive ? 'active' : 'inactive'} /> },
  { title: 'Next', look: 'number', cell: ({ nextAt }) => <Time at={nextAt} /> },
];

export function Triggers({ workflow }: { workflow?: string }): ReactNode {
  return (
    <Card title="Triggers">
      <PagedTable
        pages={useList('triggers.list', { workflow })}
        columns={COLUMNS.slice(workflow ? 1 : 0)}
        empty="No schedule, event or webhook starts anything here."
      />
    </Card>
  );
}
