import type { TriggerView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { useList } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { plural } from '../words.ts';
import { usePauses } from './pauses.tsx';

/** `whilePaused` says what becomes of its firings, if a pause affects them. */
type Trigger = TriggerView & { readonly whilePaused?: string };

const COLUMNS: readonly Column<Trigger>[] = [
  { title: 'Starts', cell: ({ workflow }) => workflow },
  { title: 'Kind', cell: ({ kind }) => kind },
  {
    title: 'On',
    look: 'wide',
    cell: ({ on, timezone, waiting }) => (
      <>
        <code>{on}</code> <span className="faint">{timezone}</span>
        {Boolean(waiting) && <span className="faint">{plural(waiting ?? 0, 'event')} gathered for a run</span>}
      </>
    ),
  },
  {
    title: 'State',
    cell: ({ isActive, whilePaused }) =>
      whilePaused ? (
        <>
          <Badge state="paused" /> <span className="faint">{whilePaused}</span>
        </>
      ) : (
        <Badge state={isActive ? 'active' : 'inactive'} />
      ),
  },
  { title: 'Next', look: 'number', cell: ({ nextAt }) => <Time at={nextAt} /> },
];

export function Triggers({ workflow }: { workflow?: string }): ReactNode {
  const { data, error } = useList('triggers.list', { workflow });
  const pausesOf = usePauses();
  const withPause = (trigger: TriggerView): Trigger => {
    const { whole, ofSchedule } = pausesOf(trigger.workflow);
    if (!trigger.isActive) return trigger;
    if (ofSchedule && trigger.kind === 'cron') return { ...trigger, nextAt: null, whilePaused: 'starts no runs' };
    return whole ? { ...trigger, whilePaused: 'its runs wait' } : trigger;
  };
  return (
    <Card title="Triggers">
      <PagedTable
        pages={{ data: data?.map(withPause), error }}
        columns={COLUMNS.slice(workflow ? 1 : 0)}
        empty="No schedule, event or webhook starts anything here."
      />
    </Card>
  );
}
