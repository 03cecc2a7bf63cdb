import type { Output } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useApi, usePages } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Empty, Facts, Loaded, Notice } from '../ui/layout.tsx';
import { More, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink, Value } from '../ui/values.tsx';
import { spaced } from '../words.ts';
import { ItemAction } from './tracked-changes.tsx';

type Item = Output<'tracking.item'>;

export function TrackedItem({ id }: { id: string }): ReactNode {
  const read = useApi('tracking.item', { id });
  return (
    <Drawer name="item" title={read.data?.itemKey ?? 'Item'} actions={read.data && <ItemAction item={read.data} />}>
      <Loaded from={read}>
        {(item) => (
          <>
            <Standing {...item} />
            <Events id={id} />
            <Results id={id} />
            {item.metadata !== null && (
              <div className="padded">
                <h3>Metadata</h3>
                <Value of={item.metadata} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Drawer>
  );
}

function Standing({ holder, queueName: queue, queueEntry, ...item }: Item): ReactNode {
  return (
    <div className="padded stack">
      {holder && (
        <Notice tone="wait">
          {holder.run ? (
            <span>
              Run <RunLink id={holder.run} /> is working on it. To stop it, cancel that run first, and then the item.
            </span>
          ) : (
            'A script holds its lease. It can be cancelled once the lease has ended.'
          )}
        </Notice>
      )}
      <Facts
        of={{
          Workflow: item.workflowName,
          Module: item.module,
          Stage: item.stage,
          State: <Badge state={item.state} />,
          Attempts: item.attemptCount,
          Queue: queueEntry && (
            <Link
              href={pathOf(['queues'], { queue, state: queueEntry === 'pending' ? '' : queueEntry, item: item.id })}
            >
              {spaced(queueEntry)} in {queue}
            </Link>
          ),
          'Leased by': item.leaseOwner,
          'Lease until': item.leaseExpiresAt && <Time at={item.leaseExpiresAt} />,
          'Next try': item.nextRetryAt && <Time at={item.nextRetryAt} />,
        }}
      />
      {item.lastError && (
        <>
          <h3>Last error{item.lastErrorType && ` (${item.lastErrorType})`}</h3>
          <Value of={item.lastError} />
        </>
      )}
    </div>
  );
}

function Events({ id }: { id: string }): ReactNode {
  const events = usePages('tracking.events', { id });
  return (
    <>
      <Loaded from={events}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty>It has no event.</Empty>
          ) : (
            rows.map(({ id: key, eventType, stage, state, error, message, createdAt }) => (
              <div key={key} className="happening">
                <div className="row">
                  <strong>{eventType}</strong> {stage} {state && <Badge state={state} />}
                  <span className="end">
                    <Time at={createdAt} />
                  </span>
                </div>
                {error && <p>{error}</p>}
                {message && message !== error && <p>{message}</p>}
              </div>
            ))
          )
        }
      </Loaded>
      <More pages={events} />
    </>
  );
}

function Results({ id }: { id: string }): ReactNode {
  const results = usePages('tracking.artifacts', { id });
  if (results.data?.length === 0) return null;
  return (
    <PagedTable
      pages={results}
      empty=""
      columns={[
        { title: 'Result', cell: ({ artifactKind }) => artifactKind },
        {
          title: 'Reference',
          look: 'wide',
          cell: ({ artifactRef }) => <span className="reference">{artifactRef}</span>,
        },
        { title: 'Role', cell: ({ role }) => role },
      ]}
    />
  );
}
