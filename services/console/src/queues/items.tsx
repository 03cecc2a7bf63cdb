import type { QueueItemView as Item, QueueView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { api, usePages } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Choose } from '../ui/choose.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Choice } from '../ui/fields.tsx';
import { Card, Notice } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief, RunLink, Value } from '../ui/values.tsx';
import { plural, shortId, spaced } from '../words.ts';

export function StateChoice(): ReactNode {
  return <Choice name="state" label="Items" none="pending" options={['checked_out', 'dead']} isWords />;
}

export function QueueItems({ queue: { name, dead, status, why } }: { queue: QueueView }): ReactNode {
  const [{ state = 'pending', item }] = useQueryParams();
  const items = usePages('queues.items', { queue: name, state: state as Item['state'] });
  const chosen = items.data?.find(({ id }) => id === item);
  const retry = (deadLetterId?: string) => async (): Promise<string> => {
    const { count } = await api.call('queues.retry', { queue: name, deadLetterId });
    return `Queued ${plural(count, 'item')} again.`;
  };
  return (
    <>
      {status !== 'working' && <Notice tone="wait">{why}</Notice>}
      <div className="filters">
        <StateChoice />
        <div className="end">
          <Action
            label="Retry all dead letters"
            obstacle={dead === 0 && 'It has none.'}
            question={`Retry ${plural(dead, 'dead letter')} of ${name}?`}
            confirm="Retry"
            perform={retry()}
          >
            <p>Each goes to the back of the queue, with all its attempts again.</p>
          </Action>
        </div>
      </div>
      <Card>
        <PagedTable
          pages={items}
          keyOf={({ id }) => id}
          isChosen={(one) => one === chosen}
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
              title: state === 'dead' ? 'Error' : 'Data',
              look: 'wide',
              cell: ({ lastError, data }) => <Brief of={state === 'dead' ? lastError : data} />,
            },
            { title: 'Group', cell: ({ group }) => group },
            { title: 'Attempts', look: 'number', cell: ({ attempts }) => attempts },
            { title: 'Last run', cell: ({ run }) => <RunLink id={run} /> },
            { title: 'Queued', look: 'number', cell: ({ enqueuedAt }) => <Time at={enqueuedAt} /> },
            {
              title: '',
              cell: ({ id, deadLetterId }) =>
                deadLetterId && (
                  <Action
                    label="Retry"
                    question={`Retry ${shortId(id)}?`}
                    about={deadLetterId}
                    isExact
                    perform={retry(deadLetterId)}
                  />
                ),
            },
          ]}
        />
      </Card>
      {chosen && (
        <Drawer name="item" title={chosen.id}>
          <div className="padded">
            {chosen.lastError && (
              <>
                <h3>Last error</h3>
                <Value of={chosen.lastError} />
              </>
            )}
            <h3>Data</h3>
            <Value of={chosen.data} />
          </div>
        </Drawer>
      )}
    </>
  );
}
