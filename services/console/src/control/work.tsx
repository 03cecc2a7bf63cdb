import type { DashboardView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Badge, Badges } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { count } from '../words.ts';
import { DashboardAction } from './actions.tsx';
import { Go, Links } from './links.tsx';

type Slice = Omit<DashboardView['phases'][number], 'pools'>;

function Section<Row>({
  title,
  rows,
  columns,
}: {
  title: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
}): ReactNode {
  return (
    rows.length > 0 && (
      <Card title={title}>
        <Table rows={rows} columns={columns} empty="" />
      </Card>
    )
  );
}

/** What the queues hold and what the ledger says are kept in separate columns. */
export function Work({ of }: { of: DashboardView }): ReactNode {
  const { id, phases, focusAreas, stages, handoffs, moduleGroups, actions } = of;
  const slice: Column<Slice>[] = [
    { title: 'Name', cell: ({ title }) => title },
    {
      title: 'In the ledger',
      cell: ({ ledger }) =>
        ledger.total > 0 && (
          <span className="row counted">
            <Badges counts={ledger.states} />
            {ledger.ledgerOnly > 0 && <span className="faint">{count(ledger.ledgerOnly)} in no queue</span>}
          </span>
        ),
    },
    {
      title: 'In its queues',
      cell: ({ queued }) =>
        Object.values(queued).some(Boolean) && (
          <span className="counted">
            <Badges counts={queued} />
          </span>
        ),
    },
    { title: 'Open', look: 'wide', cell: ({ links }) => <Links links={links} from={id} /> },
  ];
  const unphased = stages.filter(({ stage }) => !phases.some((phase) => phase.stages.includes(stage)));
  return (
    <>
      <Section title="Phases" rows={phases} columns={slice} />
      <Section<DashboardView['focusAreas'][number]>
        title="Focus areas"
        rows={focusAreas}
        columns={[
          ...slice,
          {
            title: '',
            cell: (area) => (
              <span className="row chips">
                {actions
                  .filter((one) => area.actions.includes(one.id))
                  .map((action) => (
                    <DashboardAction key={action.id} of={of} action={action} />
                  ))}
              </span>
            ),
          },
        ]}
      />
      <Section
        title="Stages"
        rows={unphased}
        columns={[
          {
            title: 'Stage',
            cell: ({ stage, link }) => (
              <Go link={link} from={id}>
                {stage}
              </Go>
            ),
          },
          { title: 'In the ledger', look: 'wide', cell: ({ states }) => <Badges counts={states} /> },
        ]}
      />
      <Section
        title="Handoffs"
        rows={handoffs}
        columns={[
          { title: 'Handoff', cell: ({ from, to }) => `${from} → ${to}` },
          { title: 'Left', look: 'number', cell: ({ upstream }) => count(upstream.left) },
          { title: 'Arrived', look: 'number', cell: ({ downstream }) => count(downstream.reached) },
          {
            title: 'Stuck',
            look: 'number',
            cell: ({ stuck }) => <span className={stuck > 0 ? 'alarm' : 'faint'}>{count(stuck)}</span>,
          },
          { title: 'Queued', look: 'number', cell: ({ queue }) => queue && count(queue.pending) },
          { title: 'Open', look: 'wide', cell: ({ links }) => <Links links={links} from={id} /> },
        ]}
      />
      {moduleGroups.map((group) => (
        <Section
          key={group.id}
          title={`Modules: ${group.title}`}
          rows={group.modules}
          columns={[
            {
              title: 'Module',
              cell: ({ name, link }) => (
                <Go link={link} from={id}>
                  {name}
                </Go>
              ),
            },
            { title: 'Status', cell: ({ status }) => <Badge state={status} /> },
            { title: 'Items', look: 'wide', cell: ({ states }) => <Badges counts={states} /> },
          ]}
        />
      ))}
    </>
  );
}
