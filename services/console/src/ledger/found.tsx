// The items that a search for a key finds.
import type { ItemView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { useLimit } from '../session.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Choice, Search } from '../ui/fields.tsx';
import { Card } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import { toItems } from './links.ts';
import { ITEM_COLUMNS } from './run-items.tsx';
import { TRACKED_COLUMNS } from './tracked.tsx';

/** An operation's link can ask for a part of the key. */
export function WithPart({ run, search }: { run: string; search: string }): ReactNode {
  const [{ stage, state }] = useQueryParams();
  return (
    <>
      <div className="filters">
        {stage && <Choice name="stage" label="Stage" options={[]} />}
        {state && <Choice name="state" label="State" options={[]} isWords />}
        <Search name="search" label="Part of the key" />
      </div>
      <Card>
        <PagedTable<ItemView>
          pages={usePages('runs.items', { run, search, stage, state: state as ItemView['state'] })}
          keyOf={({ id }) => id}
          empty="No item matches."
          columns={[
            {
              title: 'Item',
              cell: ({ id, name }) => (
                <Link href={toItems(run, { key: name, item: id })} className="brief">
                  {name}
                </Link>
              ),
            },
            ...ITEM_COLUMNS,
          ]}
        />
      </Card>
    </>
  );
}

export function WithKey({ sought, workflow }: { sought: string; workflow?: string }): ReactNode {
  const isLimited = useLimit() !== undefined;
  return (
    <>
      <Card title="Items of workflows">
        <PagedTable<ItemView & { run: string; workflow: string }>
          pages={usePages('items.find', { key: sought, workflow })}
          empty="No workflow’s run has an item with that key."
          columns={[
            {
              title: 'Run',
              cell: ({ run, id }) => <RunLink id={run} href={toItems(run, { key: sought, item: id })} />,
            },
            { title: 'Workflow', cell: (one) => one.workflow },
            { title: 'Item', cell: ({ name }) => <Brief of={name} /> },
            ...ITEM_COLUMNS,
          ]}
        />
      </Card>
      {!isLimited && <TrackedWithKey sought={sought} workflow={workflow} />}
    </>
  );
}

function TrackedWithKey({ sought, workflow }: { sought: string; workflow?: string }): ReactNode {
  const items = usePages('tracking.items', { key: sought, workflow });
  if (items.data?.length === 0) return null;
  return (
    <Card title="Items that scripts track">
      <PagedTable
        pages={items}
        keyOf={({ id }) => id}
        empty=""
        columns={[
          {
            title: 'Item',
            cell: ({ id, itemKey: key, workflowName }) => (
              <Link
                href={pathOf(['ledger'], { tab: 'scripts', workflow: workflowName, key, item: id })}
                className="brief"
              >
                {key}
              </Link>
            ),
          },
          { title: 'Workflow', cell: ({ workflowName }) => workflowName },
          ...TRACKED_COLUMNS,
        ]}
      />
    </Card>
  );
}
