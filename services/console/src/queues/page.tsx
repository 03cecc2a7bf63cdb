import type { QueueView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, pathOf, useList } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choice } from '../ui/fields.tsx';
import { Card, Notice, Page, Tabs } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { count } from '../words.ts';
import { QueueItems } from './items.tsx';
import { Views } from './views.tsx';

function Steering({ name, status, isPaused, pools }: QueueView): ReactNode {
  const isHeld = isPaused || status === 'stopped';
  const perform = async (): Promise<string> => {
    const now = await api.call(isHeld ? 'queues.resume' : 'queues.pause', { queue: name });
    return `The pool of ${name} is ${now.isPaused ? 'paused' : 'resumed'}.`;
  };
  const label = isHeld ? 'Resume' : 'Pause';
  return pools.length > 0 && <Action label={label} question={`${label} the pool of ${name}?`} perform={perform} />;
}

function describePool({ pools: [pool] }: QueueView): string {
  if (!pool) return '';
  const { script, workflow, concurrency, requestsPerMinute, dequeue } = pool;
  return [
    script ?? workflow,
    `${concurrency} at once`,
    requestsPerMinute && `${count(requestsPerMinute)} a minute`,
    dequeue !== 'fifo' && dequeue,
  ]
    .filter(Boolean)
    .join(' · ');
}

const depth = (title: string, state: string, read: (queue: QueueView) => number): Column<QueueView> => ({
  title,
  look: 'number',
  cell: (queue) =>
    read(queue) === 0 ? (
      <span className="faint">0</span>
    ) : (
      <Link href={pathOf(['queues'], { queue: queue.name, state })} className={state === 'dead' ? 'alarm' : undefined}>
        {count(read(queue))}
      </Link>
    ),
});

const COLUMNS: readonly Column<QueueView>[] = [
  { title: 'Queue', cell: ({ name }) => <Link href={pathOf(['queues'], { queue: name })}>{name}</Link> },
  { title: 'Status', cell: ({ status }) => <Badge state={status} /> },
  { title: 'Pool', look: 'wide', cell: (queue) => <Brief of={describePool(queue)} /> },
  depth('Pending', '', ({ pending }) => pending),
  depth('Checked out', 'checked_out', ({ checkedOut }) => checkedOut),
  depth('Dead', 'dead', ({ dead }) => dead),
  { title: 'Done', look: 'number', cell: ({ processed }) => count(processed) },
  { title: '', look: 'number', cell: (queue) => <Steering {...queue} /> },
];

const DEPTHS = new Map<string, 'pending' | 'checkedOut' | 'dead'>([
  ['pending', 'pending'],
  ['checked_out', 'checkedOut'],
  ['dead', 'dead'],
]);

function Queues(): ReactNode {
  const [{ queue, state }] = useQueryParams();
  const queues = useList('queues.list', {});
  const chosen = queues.data?.find(({ name }) => name === queue);
  // Without a queue, a state chooses the queues that have such items.
  const sought = queue === undefined && state !== undefined ? DEPTHS.get(state) : undefined;
  const empty = sought ? (
    'No queue has such items.'
  ) : (
    <>
      There is no queue yet. A pool in <code>queues.json</code> makes one, and so does <code>g.queue.enqueue</code>.
    </>
  );
  return (
    <>
      {sought && (
        <div className="filters">
          <Choice
            name="state"
            label="Queues with items that are"
            options={[...DEPTHS.keys()]}
            none="All queues"
            isWords
          />
        </div>
      )}
      <Card>
        <PagedTable
          pages={{ ...queues, data: queues.data?.filter((one) => !sought || one[sought] > 0) }}
          columns={COLUMNS}
          keyOf={({ name }) => name}
          isChosen={(one) => one === chosen}
          empty={empty}
        />
      </Card>
      {chosen && <QueueItems queue={chosen} key={chosen.name} />}
      {queue && queues.data && !chosen && (
        <Notice tone="wait">The queue {queue} has had no item, and has no pool.</Notice>
      )}
    </>
  );
}

function Workers(): ReactNode {
  return (
    <Card>
      <PagedTable
        pages={useList('processes.list', {})}
        keyOf={({ id }) => id}
        empty={
          <>
            No worker is running, so no step will start: <code>stepwell serve worker</code>
          </>
        }
        columns={[
          { title: 'Role', cell: ({ role }) => role },
          { title: 'Host', cell: ({ host }) => host },
          { title: 'Process', cell: ({ pid }) => pid },
          { title: 'Labels', look: 'wide', cell: ({ labels }) => labels.join(', ') },
          { title: 'Steps running', look: 'number', cell: ({ role, running }) => role === 'worker' && count(running) },
          { title: 'Started', look: 'number', cell: ({ startedAt }) => <Time at={startedAt} /> },
          { title: 'Last heard', look: 'number', cell: ({ heartbeatAt }) => <Time at={heartbeatAt} /> },
        ]}
      />
    </Card>
  );
}

export function QueuesPage(): ReactNode {
  const views = useList('views.list', {}).data ?? [];
  return (
    <Page title="Queues">
      <Tabs of={{ Queues: <Queues />, Views: <Views views={views} />, Workers: <Workers /> }} />
    </Page>
  );
}
