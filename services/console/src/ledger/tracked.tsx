import type { Output } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { useApi, useList, usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Choice, Search } from '../ui/fields.tsx';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { plural, spaced } from '../words.ts';
import { Causes } from './causes.tsx';
import { Flow } from './flow.tsx';
import { Retry, TrackedItem } from './tracked-item.tsx';

type Overview = Output<'tracking.overview'>;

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
  const [{ workflow, run, stage, state, module, cause, search, item }] = useQueryParams();
  const items = usePages('tracking.items', { workflow, run, stage, state, module, cause, search });
  const causes = useList('tracking.causes', { workflow, run }).data ?? [];
  const { workflows, stages } = overview;
  const only = workflow ?? (workflows.length === 1 ? workflows[0] : undefined);
  return (
    <>
      <Card title={`${only ?? 'All workflows'}: ${plural(overview.items.total, 'item')}`}>
        <Stages stages={stages} workflow={only} run={run} />
      </Card>
      <Causes
        rows={causes}
        replay={({ count: size, ...query }) => (
          <Retry label="Replay these" size={size} target={{ query: { ...query, workflow, run } }} />
        )}
      />
      <div className="filters">
        <Choice name="workflow" label="Workflow" options={workflows} clears={['run', 'stage', 'module', 'cause']} />
        <Choice name="stage" label="Stage" options={stages.map((one) => one.stage)} clears={['cause']} />
        <Choice name="state" label="State" options={Object.keys(overview.items.states)} clears={['cause']} isWords />
        {run && <Choice name="run" label="Run" options={[]} />}
        {module && <Choice name="module" label="Module" options={[]} />}
        {cause && <Choice name="cause" label="Cause" options={[]} />}
        <Search name="search" label="Key" placeholder="Any part of it" />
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
            { title: 'Stage', cell: (one) => one.stage },
            { title: 'State', cell: (one) => <Badge state={one.state} /> },
            {
              title: 'Queue',
              cell: ({ queueEntry, queueName, state: own }) =>
                queueEntry
                  ? `${spaced(queueEntry)} in ${queueName}`
                  : ['pending', 'retry_ready'].includes(own) && <span className="faint">ledger only</span>,
            },
            { title: 'Error', look: 'wide', cell: ({ lastError }) => <Brief of={lastError ?? ''} /> },
            { title: 'Updated', look: 'number', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          ]}
        />
      </Card>
      {item && <TrackedItem id={item} key={item} />}
    </>
  );
}

function Stages({ stages, workflow, run }: { stages: Overview['stages']; workflow?: string; run?: string }): ReactNode {
  const moves = useApi('tracking.graph', workflow ? { workflow, run } : null).data;
  const handoffs = new Map<string, { from: string; to: string; count: number }>();
  for (const { from, to, total } of moves?.edges ?? []) {
    const key = JSON.stringify([from.stage, to.stage]);
    if (from.stage !== to.stage && total > 0)
      handoffs.set(key, { from: from.stage, to: to.stage, count: total + (handoffs.get(key)?.count ?? 0) });
  }
  const arrows = [...handoffs.values()];
  const names = new Set([...arrows.flatMap(({ from, to }) => [from, to]), ...stages.map(({ stage }) => stage)]);
  const shown = Array.from(names, (stage) => ({
    stage,
    states: stages.find((one) => one.stage === stage)?.states ?? {},
    passed: arrows.reduce((sum, arrow) => sum + (arrow.from === stage ? arrow.count : 0), 0),
  }));
  if (shown.length === 0) return <Empty>It has no item.</Empty>;
  return (
    <>
      <Flow stages={shown} handoffs={arrows} />
      {moves?.isPartial && <p className="faint padded">The arrows count the moves of only some of the items.</p>}
    </>
  );
}
