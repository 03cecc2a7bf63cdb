import type { QueueItemView as Item, QueueView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Choose } from '../ui/choose.tsx';
import { Choice } from '../ui/fields.tsx';
import { Card, Notice } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import { shortId, spaced } from '../words.ts';
import { QueueItem } from './item.tsx';
import { RetryAll, RetryOne } from './retry.tsx';

export function StateChoice(): ReactNode {
  return <Choice name="state" label="Items" none="pending" options={['checked_out', 'dead']} isWords />;
}

/** A tracked item's entry is an envelope, whose first fields look the same in every row. */
function gistOf(data: unknown): unknown {
  const { version, itemId, itemKey } = (data ?? {}) as Record<string, unknown>;
  return version === 1 && typeof itemId === 'string' && typeof itemKey === 'string' ? itemKey : data;
}

export function QueueItems({ queue }: { queue: QueueView }): ReactNode {
  const { name, status, why } = queue;
  const [{ state = 'pending', item }] = useQueryParams();
  const items = usePages('queues.items', { queue: name, state: state as Item['state'] });
  return (
    <>
      {status !== 'working' && <Notice tone="wait">{why}</Notice>}
      <div className="filters">
        <StateChoice />
        <div className="end">
          <RetryAll queue={queue} />
        </div>
      </div>
      <Card title={`Items of ${name}`}>
        <PagedTable
          pages={items}
          keyOf={({ id }) => id}
          isChosen={({ id }) => id === item}
          empty={`${name} has no ${spaced(state)} item.`}
          columns={[
            {
              title: 'Item',
              cell: ({ id }) => (
                <Choose to={{ item: id }} isBrief>
                  {shortId(id)}
                </Choose>
              ),
            },
            {
              title: 'Data and last error',
              look: 'wide',
              cell: ({ data, lastError }) => (
                <>
                  <Brief of={gistOf(data)} />
                  {lastError && (
                    <span className="alarm">
                      <Brief of={lastError} />
                    </span>
                  )}
                </>
              ),
            },
            { title: 'Group', cell: ({ group }) => group },
            { title: 'Attempts', look: 'number', cell: ({ attempts }) => attempts },
            { title: 'Last run', cell: ({ run }) => <RunLink id={run} /> },
            { title: 'Queued', look: 'number', cell: ({ enqueuedAt }) => <Time at={enqueuedAt} /> },
            { title: '', cell: (one) => <RetryOne queue={name} item={one} /> },
          ]}
        />
      </Card>
      {item && <QueueItem key={item} queue={name} id={item} listed={items.data?.find(({ id }) => id === item)} />}
    </>
  );
}
