import type { TrackedItem as Item } from '@stepwell/contract';
import { TRACKED_TROUBLES } from '@stepwell/contract/vocabulary';
import type { Input, Output } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { useApi, usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Choice, Search } from '../ui/fields.tsx';
import { Card, Empty, Loaded, Notice } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { plural, shortId, spaced } from '../words.ts';
import { Causes } from './causes.tsx';
import { Flow } from './flow.tsx';
import { LeftOut, useGrowingLimit } from './left-out.tsx';
import { ReplayCause } from './tracked-changes.tsx';
import { TrackedItem } from './tracked-item.tsx';

type Overview = Output<'tracking.overview'>;
type Trouble = (typeof TRACKED_TROUBLES)[number];

export const TRACKED_COLUMNS: readonly Column<Item>[] = [
  { title: 'Stage', cell: ({ stage }) => stage },
  { title: 'State', cell: ({ state }) => <Badge state={state} /> },
  {
    title: 'Queue',
    cell: ({ queueEntry, queueName, state }) =>
      queueEntry
        ? `${spaced(queueEntry)} in ${queueName}`
        : ['pending', 'retry_ready'].includes(state) && <span className="faint">ledger only</span>,
  },
  { title: 'Error', look: 'wide', cell: ({ lastError }) => <Brief of={lastError ?? ''} /> },
  { title: 'Updated', look: 'number', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

/** The items that scripts keep with `g.workflow`. */
export function Tracked(): ReactNode {
  const [{ workflow, run }] = useQueryParams();
  return (
    <Loaded from={useApi('tracking.overview', { workflow, run, limit: 1 })}>
      {(overview) =>
        overview.workflows.length === 0 ? (
          <Card>
            <Empty>
              No script has tracked an item. <code>g.workflow.items</code> does.
            </Empty>
          </Card>
        ) : (
          <Items overview={overview} />
        )
      }
    </Loaded>
  );
}

function Items({ overview }: { overview: Overview }): ReactNode {
  const [{ workflow, run, stage, state, module, cause, key, search, trouble, item }] = useQueryParams();
  const filter = { workflow, run, stage, state, module, cause, key, search, trouble: trouble as Trouble };
  const items = usePages('tracking.items', filter);
  const tracked = useApi('tracking.run', run ? { id: run } : null).data;
  const { workflows, stages } = overview;
  const whose = workflow ?? tracked?.workflowName ?? (workflows.length === 1 ? workflows[0] : 'All workflows');
  return (
    <>
      {tracked?.status === 'failed' && (
        <Notice tone="bad">
          <span className="message">This tracked run failed: {tracked.lastError}</span>
        </Notice>
      )}
      <Card title={`${whose}${run ? `, run ${shortId(run)}` : ''}: ${plural(overview.items.total, 'item')}`}>
        <Stages {...overview} />
      </Card>
      <TrackedCauses scope={{ workflow, run, module }} />
      <div className="filters">
        <Choice name="workflow" label="Workflow" options={workflows} clears={['run', 'stage', 'module', 'cause']} />
        <Choice name="stage" label="Stage" options={stages.map((one) => one.stage)} clears={['cause']} />
        <Choice name="state" label="State" options={Object.keys(overview.items.states)} clears={['cause']} isWords />
        <Choice name="trouble" label="Trouble" options={TRACKED_TROUBLES} none="Any or none" isWords />
        {run && <Choice name="run" label="Run" options={[]} />}
        {module && <Choice name="module" label="Module" options={[]} />}
        {cause && <Choice name="cause" label="Cause" options={[]} />}
        {key && <Search name="key" label="Whole key" />}
        <Search name="search" label="Key" placeholder="Any part of it" clears={['key']} />
      </div>
      <Card>
        <PagedTable
          pages={items}
          keyOf={({ id }) => id}
          isChosen={({ id }) => id === item}
          empty="No item matches."
          columns={[
            {
              title: 'Key',
              cell: ({ id, itemKey }) => (
                <Choose to={{ item: id }} title={itemKey} isBrief>
                  {itemKey}
                </Choose>
              ),
            },
            ...TRACKED_COLUMNS,
          ]}
        />
      </Card>
      {item && <TrackedItem id={item} key={item} />}
    </>
  );
}

function TrackedCauses({ scope }: { scope: Omit<Input<'tracking.causes'>, 'limit'> }): ReactNode {
  const [limit, more] = useGrowingLimit(10);
  const { data: rows = [], causeCount = 0 } = useApi('tracking.causes', { ...scope, limit }).data ?? {};
  return (
    <Causes
      rows={rows}
      replay={({ stage, state, cause }) => <ReplayCause filter={{ ...scope, stage, state, cause }} />}
    >
      {causeCount > rows.length && <LeftOut what={plural(causeCount - rows.length, 'rarer cause')} more={more} />}
    </Causes>
  );
}

function Stages({ stages, flow }: Overview): ReactNode {
  if (flow.stages.length === 0) return <Empty>It has no item.</Empty>;
  const shown = flow.stages.map(({ stage, reached }) => {
    const { states = {}, total = 0 } = stages.find((one) => one.stage === stage) ?? {};
    return { stage, states, passed: reached - total };
  });
  return <Flow stages={shown} handoffs={flow.handoffs} />;
}
