import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useList, usePages } from '../api.ts';
import { usePart, useRun } from '../run/data.ts';
import { RUN_COLUMNS, Status } from '../runs/columns.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Choice, Search } from '../ui/fields.tsx';
import { Card, Loaded } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { RunLink } from '../ui/values.tsx';
import { Attention } from './attention.tsx';
import { WithKey, WithPart } from './found.tsx';
import { toItems } from './links.ts';
import { RunItems } from './run-items.tsx';

/** The items of YAML workflows' fan-outs: those of one run, those with one key, or else where to begin. */
export function ItemsOfRuns(): ReactNode {
  const [{ run }] = useQueryParams();
  return run ? <OfRun id={run} key={run} /> : <OfAllRuns />;
}

function OfAllRuns(): ReactNode {
  const [{ key, workflow }] = useQueryParams();
  const workflows = useList('workflows.list', {}, false).data ?? [];
  return (
    <>
      <div className="filters">
        <Choice name="workflow" label="Workflow" options={workflows.map(({ name }) => name)} />
        <Search name="key" label="Find an item in all runs" placeholder="A whole key, as listed" />
      </div>
      {key ? (
        <WithKey sought={key} workflow={workflow} />
      ) : (
        <>
          <Attention workflow={workflow} />
          <Recent workflow={workflow} />
        </>
      )}
    </>
  );
}

function OfRun({ id }: { id: string }): ReactNode {
  const [{ search }] = useQueryParams();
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
          {search ? <WithPart run={id} search={search} /> : <RunItems {...shown} />}
        </>
      )}
    </Loaded>
  );
}

function Recent({ workflow }: { workflow?: string }): ReactNode {
  return (
    <Card title="Runs with items">
      <PagedTable
        pages={usePages('runs.list', { hasItems: true, workflow, limit: 20 })}
        keyOf={({ id }) => id}
        empty={
          <>
            No run has items. Each element of a <code>parallel</code> over a list is one.
          </>
        }
        columns={[{ title: 'Run', cell: ({ id }) => <RunLink id={id} href={toItems(id)} /> }, ...RUN_COLUMNS.slice(1)]}
      />
    </Card>
  );
}
