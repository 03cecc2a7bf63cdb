import type { QueueItemView } from '@stepwell/contract';
import { type ReactNode, useState } from 'react';
import { useList } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Empty, Facts, Loaded, Notice } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink, Value } from '../ui/values.tsx';
import { RetryOne } from './retry.tsx';

interface Props {
  readonly queue: string;
  readonly id: string;
  /** As the list has it, if it does. */
  readonly listed?: QueueItemView;
}

/** It follows the item from state to state, and keeps what it read last once the item has left the queue. */
export function QueueItem({ queue, id, listed }: Props): ReactNode {
  const { data, error } = useList('queues.items', { queue, id });
  const [last, setLast] = useState(listed);
  const present = data?.[0];
  if (present && present !== last) setLast(present);
  const isGone = data?.length === 0;
  return (
    <Drawer name="item" title={id} actions={present && <RetryOne queue={queue} item={present} />}>
      <Loaded from={{ data: last ?? data, error }}>
        {() => (last ? <Content item={last} isGone={isGone} /> : <Empty>It is not in {queue}.</Empty>)}
      </Loaded>
    </Drawer>
  );
}

function Content({ item, isGone }: { item: QueueItemView; isGone: boolean }): ReactNode {
  return (
    <div className="padded stack">
      {isGone && <Notice tone="wait">It has left the queue. This is how it stood before.</Notice>}
      <Facts
        of={{
          State: <Badge state={item.state} />,
          Group: item.group,
          Attempts: `${item.attempts} of ${item.maxRetries}`,
          'Last run': item.run && <RunLink id={item.run} />,
          Queued: <Time at={item.enqueuedAt} />,
          Died: item.deadLetteredAt && <Time at={item.deadLetteredAt} />,
        }}
      />
      {item.lastError && (
        <>
          <h3>Last error</h3>
          <Value of={item.lastError} />
        </>
      )}
      <h3>Data</h3>
      <Value of={item.data} />
    </div>
  );
}
