import type { QueueItemView, QueueView } from '@stepwell/contract';
import type { Input } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { Value } from '../ui/values.tsx';
import { plural, shortId } from '../words.ts';

const retrying = (input: Input<'queues.retry'>) => async (): Promise<string> =>
  `Queued ${plural((await api.call('queues.retry', input)).count, 'item')} again.`;

export function RetryAll({ queue: { name, dead, deadMark } }: { queue: QueueView }): ReactNode {
  return (
    <Action
      label="Retry all dead letters"
      obstacle={deadMark === null && 'It has none.'}
      question={`Retry ${plural(dead, 'dead letter')} of ${name}?`}
      about={deadMark}
      isExact
      confirm="Retry"
      perform={retrying({ queue: name, upTo: deadMark ?? undefined })}
    >
      <p>Each goes to the back of the queue, with all its attempts again. Any that die from now on are left.</p>
    </Action>
  );
}

export function RetryOne({
  queue,
  item: { id, deadLetterId, data },
}: {
  queue: string;
  item: QueueItemView;
}): ReactNode {
  return (
    deadLetterId && (
      <Action
        label="Retry"
        question={`Retry ${shortId(id)}?`}
        about={deadLetterId}
        isExact
        perform={retrying({ queue, deadLetterId })}
      >
        <Value of={data} />
      </Action>
    )
  );
}
