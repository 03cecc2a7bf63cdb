import type { ItemView } from '@stepwell/contract';
import type { Row } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useList, usePages } from '../api.ts';
import { usePart, useRun } from '../run/data.ts';
import { RUN_COLUMNS, Status } from '../runs/columns.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Search } from '../ui/fields.tsx';
import { Card, Loaded } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import { count, shortId } from '../words.ts';
import { ITEM_COLUMNS, RunItems } from './run-items.tsx';

const STATES = { expired_claim: 'interrupted', dead_item: 'dead', due_retry: 'retry_ready', failed_run: 'failed' };

const toItems = (run: string, filter: object = {}): string => pathOf(['ledger'], { tab: 'workflows', run, ...filter });

function RunAt({ id, href }: { id: string; href: string }): ReactNode {
  return (
    <Link href={href} className="mono">
      {shortId(id)}
    </Link>
  );
}

/** The items of YAML workflows' fan-outs: those of one run, those with one key, or else where to begin. */
export function ItemsOfRuns(): ReactNode {
  const [{ run, key }] = useQueryParams();
  if (run) return <OfRun id={run} />;
  return (
    <>
      <div className="filters">
        <Search name="key" label="Find an item in all runs" placeholder="A whole key" />
      </div>
      {key ? <WithKey sought={key} /> : <Overview />}
    </>
  );
}

function OfRun({ id }: { id: string }): ReactNode {
  const { data: run, error } = useRun(id);
  const totals = usePart(run, 'runs.totals');
  return (
    <Loaded from={{ data: run && totals.data && { run, totals: totals.data }, error: error ?? totals.error }}>
      {(shown) => (
        <>
          <p className="row">
            Run <RunLink id={id} /> of {shown.run.workflow} <Status run={shown.run} />
            <Link href="/ledger?tab=workflows" className="end">
              All runs
            </Link>
          </p>
          <RunItems {...shown} />
        </>
      )}
    </Loaded>
  );
}

function WithKey({ sought }: { sought: string }): ReactNode {
  return (
    <Card>
      <PagedTable<ItemView & { run: string; workflow: string }>
        pages={usePages('items.find', { key: sought })}
        empty="No run has an item with that key."
        columns={[
          {
            title: 'Run',
            cell: ({ run, id, key }) => <RunAt id={run} href={toItems(run, { key, item: id })} />,
          },
          { title: 'Workflow', cell: ({ workflow }) => workflow },
          { title: 'Item', cell: ({ name }) => <Brief of={name} /> },
          ...ITEM_COLUMNS,
        ]}
      />
    </Card>
  );
}

function Overview(): ReactNode {
  const recent = usePages('runs.list', { hasItems: true, limit: 20 });
  const placeOf = ({ kind, run, at, cause }: Row<'attention.list'>): string =>
    kind === 'dead_item' ? toItems(run, { stage: at, cause, state: 'dead' }) : pathOf(['runs', run]);
  return (
    <>
      <Card title="Needs attention">
        <PagedTable
          pages={useList('attention.list', { limit: 10 })}
          empty="No item or run needs a person."
          columns={[
            {
              title: 'Run',
              cell: (one) => <RunAt id={one.run} href={placeOf(one)} />,
            },
            { title: 'Workflow', cell: ({ workflow }) => workflow },
            { title: 'State', cell: ({ kind }) => <Badge state={STATES[kind]} /> },
            { title: 'Items', look: 'number', cell: (one) => one.kind !== 'failed_run' && count(one.count) },
            { title: 'At', cell: ({ at }) => at },
            { title: 'Cause', look: 'wide', cell: ({ cause }) => <Brief of={cause ?? ''} /> },
          ]}
        />
      </Card>
      <Card title="Runs with items">
        <PagedTable
          pages={recent}
          keyOf={({ id }) => id}
          empty={
            <>
              No run has items. Each element of a <code>parallel</code> over a list is one.
            </>
          }
          columns={[
            {
              title: 'Run',
              cell: ({ id }) => <RunAt id={id} href={toItems(id)} />,
            },
            ...RUN_COLUMNS.slice(1),
          ]}
        />
      </Card>
    </>
  );
}
