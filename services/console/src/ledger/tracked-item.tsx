import type { TrackedItem as Item, TrackedReport } from '@stepwell/contract';
import type { Input } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { api, useApi, usePages } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { Badge } from '../ui/badge.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Facts, Loaded } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief, Value } from '../ui/values.tsx';
import { count, plural } from '../words.ts';

function describe(done: string, size: number, { matched, succeeded, ledgerOnly, errors }: TrackedReport): string {
  const summary = [
    `${done} ${plural(succeeded, 'item')}.`,
    ledgerOnly > 0 && `${count(ledgerOnly)} came through no queue, and wait for a script to claim them.`,
    matched < size && `One request takes only so many; ask again for the other ${count(size - matched)}.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (errors.length === 0) return summary;
  throw new Error([summary, ...errors.slice(0, 5).map(({ itemKey, error }) => `${itemKey}: ${error}`)].join('\n'));
}

export function Retry({
  label,
  size,
  target,
}: {
  label: string;
  size: number;
  target: Input<'tracking.retry'>;
}): ReactNode {
  const perform = async (): Promise<string> => describe('Replayed', size, await api.call('tracking.retry', target));
  return (
    <Action label={label} question={`Replay ${plural(size, 'item')}?`} confirm="Replay" perform={perform}>
      <p>Each becomes pending at its stage, and goes back into the queue that it came through.</p>
    </Action>
  );
}

export function TrackedItem({ id }: { id: string }): ReactNode {
  const events = usePages('tracking.events', { id });
  const results = usePages('tracking.artifacts', { id });
  const cancel = async (): Promise<string> =>
    describe('Cancelled', 1, await api.call('tracking.cancel', { ids: [id] }));
  const actionsOf = ({ state, itemKey }: Item): ReactNode =>
    ['dead', 'failed', 'cancelled'].includes(state) ? (
      <Retry label="Replay this item" size={1} target={{ ids: [id] }} />
    ) : (
      state !== 'completed' && (
        <Action
          label="Cancel"
          look="danger"
          question={`Cancel ${itemKey}?`}
          confirm="Cancel the item"
          perform={cancel}
        />
      )
    );
  return (
    <Loaded from={useApi('tracking.item', { id })}>
      {(item) => (
        <Drawer name="item" title={item.itemKey} actions={actionsOf(item)}>
          <div className="padded">
            <Facts
              of={{
                Workflow: item.workflowName,
                Module: item.module,
                Attempts: item.attemptCount,
                'Leased by': item.leaseOwner,
                'Next try': item.nextRetryAt && <Time at={item.nextRetryAt} />,
              }}
            />
          </div>
          <PagedTable
            pages={events}
            empty="It has no event."
            columns={[
              { title: 'Event', cell: ({ eventType }) => eventType },
              { title: 'Stage', cell: ({ stage }) => stage },
              { title: 'State', cell: ({ state }) => state && <Badge state={state} /> },
              { title: 'Note', look: 'wide', cell: ({ error, message }) => <Brief of={error ?? message ?? ''} /> },
              { title: 'When', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
            ]}
          />
          <PagedTable
            pages={results}
            empty="No result is linked to it."
            columns={[
              { title: 'Result', cell: ({ artifactKind }) => artifactKind },
              { title: 'Reference', look: 'wide', cell: ({ artifactRef }) => <Brief of={artifactRef} /> },
              { title: 'Role', cell: ({ role }) => role },
            ]}
          />
          <div className="padded">
            <h3>Metadata</h3>
            <Value of={item.metadata} />
          </div>
        </Drawer>
      )}
    </Loaded>
  );
}
