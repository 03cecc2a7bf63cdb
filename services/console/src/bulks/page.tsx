import type { BulkEntryView, BulkProgress } from '@stepwell/contract';
import { BULK_OUTCOMES, RUN_STATUSES } from '@stepwell/contract/vocabulary';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, pathOf, useApi, usePages } from '../api.ts';
import { allows } from '../grants.ts';
import { describeFilter, type RunFilter } from '../runs/filter.ts';
import { useCaller } from '../session.tsx';
import { Action } from '../ui/action.tsx';
import { useLastSegment, useQueryParams } from '../ui/address.ts';
import { Badge, Badges } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Choice } from '../ui/fields.tsx';
import { Card, Facts, Loaded, Notice, Page } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Elapsed, Time } from '../ui/time.tsx';
import { Details, RunLink } from '../ui/values.tsx';
import { count } from '../words.ts';
import { PauseNotices } from '../workflows/pauses.tsx';
import { Reached } from './list.tsx';

export function BulkPage(): ReactNode {
  const id = useLastSegment();
  const progress = useApi('bulks.get', { bulk: id });
  const bulk = progress.data;
  return (
    <Page
      title={id}
      above={<Link href="/bulks">Bulk actions</Link>}
      beside={bulk && <Badge state={bulk.status} />}
      actions={
        bulk && (
          <>
            <Link href={pathOf(['runs'], { bulk: id })}>Its runs</Link>
            {bulk.status === 'running' && <Stop {...bulk} />}
          </>
        )
      }
    >
      <Loaded from={progress}>
        {(shown) => (
          <>
            {shown.status === 'running' && <PauseNotices among={shown.workflows} />}
            <Standing {...shown} />
            <Entries {...shown} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Stop({ id, action, workflows }: BulkProgress): ReactNode {
  const { grants } = useCaller();
  return (
    <Action
      label="Stop"
      look="danger"
      workflow={workflows.find((workflow) => !allows(grants, 'run', workflow)) ?? workflows[0]}
      question={`Stop this ${action}?`}
      perform={() => api.call('bulks.stop', { bulk: id }).then(({ status }) => `The ${action} is ${status}.`)}
    >
      <p>It acts on no further run. Those under way go on, and “Its runs” lists them.</p>
    </Action>
  );
}

function Standing(bulk: BulkProgress): ReactNode {
  const { id, by, stoppedBy, workflows, request, obstacle, createdAt, finishedAt } = bulk;
  const { data: report, error } = useApi('bulks.report', { bulk: id });
  const { filter, ...options } = request;
  return (
    <>
      {error && <Notice tone="bad">Its outcomes cannot be read: {error.message}</Notice>}
      {obstacle && (
        <Notice tone="wait">
          {obstacle.message} <RunLink id={obstacle.run} />
        </Notice>
      )}
      {report && report.outcomes.refused > 0 && (
        <Notice tone="bad">
          It was refused for {count(report.outcomes.refused)} of its runs.
          <Choose to={{ outcome: 'refused', status: '' }}>See why</Choose>
        </Notice>
      )}
      <Facts
        of={{
          Reached: <Reached {...bulk} />,
          Outcomes: report && <Badges counts={report.outcomes} />,
          'Its runs now': report && report.outcomes.done > 0 && <Badges counts={report.statuses} />,
          'Asked by': by,
          Asked: <Time at={createdAt} />,
          [finishedAt ? 'Took' : 'So far']: <Elapsed from={createdAt} to={finishedAt} />,
          'Stopped by': stoppedBy,
          Workflows: <span className="typed">{workflows.join(', ')}</span>,
          Filter: filter !== undefined && <span className="typed">{describeFilter(filter as RunFilter)}</span>,
        }}
      />
      <Details of={options} />
    </>
  );
}

const TICK: Column<BulkEntryView> = { title: 'Tick', cell: ({ tick }) => <Time at={tick} /> };
const COLUMNS: readonly Column<BulkEntryView>[] = [
  { title: 'Run', cell: ({ run }) => <RunLink id={run} /> },
  { title: 'Outcome', cell: ({ outcome }) => <Badge state={outcome} /> },
  { title: 'Status now', cell: ({ status }) => status && <Badge state={status} /> },
  { title: 'Note', look: 'wide', cell: ({ message }) => message && <span className="message">{message}</span> },
];

function Entries({ id, action }: BulkProgress): ReactNode {
  const [{ outcome, status }] = useQueryParams();
  const chosen = { outcome: outcome as BulkEntryView['outcome'], status: status as RunFilter['status'] };
  return (
    <>
      <div className="filters">
        <Choice name="outcome" label="Outcome" options={[...BULK_OUTCOMES, 'pending']} />
        <Choice name="status" label="Status now" options={RUN_STATUSES} />
      </div>
      <Card>
        <PagedTable
          pages={usePages('bulks.entries', { bulk: id, ...chosen })}
          columns={action === 'backfill' ? [TICK, ...COLUMNS] : COLUMNS}
          keyOf={({ position }) => position}
          empty="None matches."
        />
      </Card>
    </>
  );
}
