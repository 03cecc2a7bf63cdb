// Each change names its items by id and says how they stood, so the service refuses any that has changed since it was shown.
import type { TrackedItem as Item, TrackedReport } from '@stepwell/contract';
import { MAX_BATCH } from '@stepwell/contract/vocabulary';
import type { Input, Output } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { useShown } from '../bulks/shown.ts';
import { Action } from '../ui/action.tsx';
import { type Outcome, useConfirm } from '../ui/dialog.tsx';
import { Loaded, Notice } from '../ui/layout.tsx';
import { count, plural } from '../words.ts';

type Filter = NonNullable<Input<'tracking.retry'>['only']>;

const DONE = { 'tracking.retry': 'Replayed', 'tracking.cancel': 'Cancelled' };
const WHAT_A_REPLAY_DOES = 'becomes pending at its stage, and goes back into the queue that it came through.';

async function change(operation: keyof typeof DONE, items: readonly Item[], only: Filter): Promise<Outcome> {
  const report = await api.call(operation, { ids: items.map(({ id }) => id), only, unlessHeld: true });
  const summary = `${DONE[operation]} ${plural(report.succeeded, 'item')}.`;
  return report.failed + report.ledgerOnly === 0 ? summary : <Report summary={summary} items={items} report={report} />;
}

function Report({
  summary,
  items,
  report,
}: {
  summary: string;
  items: readonly Item[];
  report: TrackedReport;
}): ReactNode {
  const { ledgerOnly, errors } = report;
  return (
    <>
      <p>{summary}</p>
      {ledgerOnly > 0 && (
        <Notice tone="wait">{count(ledgerOnly)} came through no queue, and must wait for a script’s claim.</Notice>
      )}
      {errors.length > 0 && (
        <>
          <Notice tone="bad">{plural(errors.length, 'item')} could not be changed.</Notice>
          <ul className="listed" tabIndex={0}>
            {errors.map(({ itemId, error }) => (
              <li key={itemId}>
                <strong>{items.find(({ id }) => id === itemId)?.itemKey}</strong>: {error}
              </li>
            ))}
          </ul>
        </>
      )}
    </>
  );
}

export function ReplayCause({ filter }: { filter: Filter }): ReactNode {
  return (
    <Action
      label="Replay these"
      question={`Replay the items that failed at ${filter.stage}?`}
      about={filter}
      isExact
      confirm="Replay"
    >
      <Chosen filter={filter} />
    </Action>
  );
}

function Chosen({ filter }: { filter: Filter }): ReactNode {
  const read = useShown(filter, () => api.call('tracking.items', { ...filter, limit: MAX_BATCH }));
  const items = read.data?.data ?? [];
  useConfirm(items.length > 0 ? () => change('tracking.retry', items, filter) : undefined);
  return (
    <Loaded from={read}>
      {({ next }) =>
        items.length === 0 ? (
          <p>No item has that cause any more.</p>
        ) : (
          <>
            <p className="message faint">{filter.cause}</p>
            <p>
              This replays {plural(items.length, 'item')}. Each {WHAT_A_REPLAY_DOES}
            </p>
            <ul className="listed" tabIndex={0}>
              {items.map(({ id, itemKey }) => (
                <li key={id}>{itemKey}</li>
              ))}
            </ul>
            {next && <Notice tone="wait">More items have this cause. Replay them once these are done.</Notice>}
          </>
        )
      }
    </Loaded>
  );
}

export function ItemAction({ item }: { item: Output<'tracking.item'> }): ReactNode {
  const { id, itemKey, stage, state, holder } = item;
  if (state === 'completed') return null;
  // The audit list keeps this, and so names the item.
  const only = { workflow: item.workflowName, key: itemKey, stage, state };
  const shared = {
    about: [id, stage, state],
    isExact: true,
    obstacle: holder && 'A script is working on it, and would overwrite the change.',
  };
  return ['dead', 'failed', 'cancelled'].includes(state) ? (
    <Action
      {...shared}
      label="Replay this item"
      question={`Replay ${itemKey}?`}
      confirm="Replay"
      perform={() => change('tracking.retry', [item], only)}
    >
      <p>It {WHAT_A_REPLAY_DOES}</p>
    </Action>
  ) : (
    <Action
      {...shared}
      label="Cancel"
      look="danger"
      question={`Cancel ${itemKey}?`}
      confirm="Cancel the item"
      perform={() => change('tracking.cancel', [item], only)}
    >
      <p>
        It stops at {stage}
        {item.queueEntry !== null && `, and leaves the queue ${item.queueName}`}.
      </p>
    </Action>
  );
}
