import type { ItemView, RunView, StepView, Totals } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { linkTo, useApi, usePages } from '../api.ts';
import { Entries } from '../inbox/list.tsx';
import { Replay } from '../replay/dialog.tsx';
import { Attempt } from '../run/attempt.tsx';
import { usePart } from '../run/data.ts';
import { useQueryParams } from '../ui/address.ts';
import { Badge, type Counts } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Choice, Search } from '../ui/fields.tsx';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { type Column, More, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { plural } from '../words.ts';
import { Causes } from './causes.tsx';
import { Flow } from './flow.tsx';
import { useNotGivenUp } from './given-up.ts';
import { LeftOut, useGrowingLimit } from './left-out.tsx';

/** As many as the totals have unless more are asked for. */
const FIRST_CAUSES = 50;
const STATES: readonly ItemView['state'][] = ['pending', 'running', 'retry_ready', 'completed', 'dead', 'cancelled'];

export const ITEM_COLUMNS: readonly Column<ItemView>[] = [
  { title: 'Stage', cell: ({ stage }) => stage },
  {
    title: 'State',
    cell: ({ state, isGivenUp, waitsFor }) => (
      <span className="row tight">
        <Badge state={waitsFor ? 'waiting' : state} />
        {waitsFor && <span className="faint">for {waitsFor === 'signal' ? 'a signal' : 'a person'}</span>}
        {isGivenUp && <Badge state="given up" />}
      </span>
    ),
  },
  { title: 'Attempts', look: 'number', cell: ({ attempts }) => attempts },
  { title: 'Error', look: 'wide', cell: ({ error }) => error && <Brief of={error.message} /> },
  { title: 'Updated', look: 'number', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

const FAN_OUT_COLUMN: Column<ItemView> = { title: 'Fan-out', cell: ({ fanOut }) => fanOut };

/** The ledger counts an item as running while its step waits for a person or a signal. */
function withWaiting({ running = 0, ...others }: Counts, stage: string, steps: readonly StepView[]): Counts {
  const inside = steps.filter(({ path }) => `${path}/`.startsWith(`${stage}/`));
  const waiting = Math.min(
    running,
    inside.reduce((sum, { counts }) => sum + (counts.waiting ?? 0), 0),
  );
  return { running: running - waiting, waiting, ...others };
}

/** One run's items: where they stopped, why, and each one's attempts. */
export function RunItems({ run, totals: first }: { run: RunView; totals: Totals }): ReactNode {
  const [causes, more] = useGrowingLimit(FIRST_CAUSES);
  const grown = useApi('runs.totals', causes > FIRST_CAUSES ? { run: run.id, causes } : null, !run.finishedAt);
  const totals = grown.data ?? first;
  const unlisted = totals.causeCount - totals.causes.length;
  const [{ fanOut, stage, state, cause, key, item }] = useQueryParams();
  const items = usePages(
    'runs.items',
    { run: run.id, fanOut, stage, state: state as ItemView['state'], cause, key },
    !run.finishedAt,
  );
  const details = usePart(run, 'runs.steps').data?.steps ?? [];
  const steps = details.map(({ path }) => path);
  const stepsOf = (outer: string): string[] => steps.filter((path) => path.startsWith(`${outer}/`));
  const hasFanOuts = totals.fanOuts.length > 1;
  const left = useNotGivenUp({ run, totals })?.all;
  const isReplayable = (one: Totals['causes'][number]): boolean =>
    left?.some((dead) => dead.fanOut === one.fanOut && dead.stage === one.stage && dead.cause === one.cause) ?? true;
  // It is read by itself: it may be on a later page, or leave the filter while it is open.
  const cursor = Number(item) > 0 ? String(Number(item) - 1) : undefined;
  const alone = item ? { run: run.id, cursor, limit: 1 } : null;
  const found = useApi('runs.items', alone, !run.finishedAt).data?.data ?? items.data;
  const chosen = found?.find(({ id }) => String(id) === item);

  const opening: Column<ItemView> = {
    title: 'Item',
    cell: ({ id, name }) => (
      <Choose to={{ item: String(id) }} title={`${name} (id:${id})`} isBrief>
        {name}
      </Choose>
    ),
  };
  return (
    <>
      {totals.fanOuts.map(({ path, total, stages, handoffs }) => (
        <Card key={path} title={`${path}: ${plural(total, 'item')}`}>
          <Flow
            stages={stages.map(({ stage: name, left: gone, states }) => ({
              stage: name,
              states: withWaiting(states, `${path}/${name}`, details),
              passed: gone - (states.completed ?? 0),
            }))}
            handoffs={handoffs.map((one) => ({ ...one, count: one.reached }))}
          />
        </Card>
      ))}
      <Causes
        rows={totals.causes.map((one) => ({ ...one, state: 'dead' }))}
        hasFanOuts={hasFanOuts}
        replay={(one) =>
          isReplayable(one) && (
            <Replay
              run={run}
              label="Replay these"
              question={`Replay ${plural(one.count, 'item')} that failed at ${one.stage}?`}
              filter={{ fanOut: one.fanOut, stage: one.stage, cause: one.cause }}
              steps={stepsOf(one.fanOut)}
            />
          )
        }
      >
        {unlisted > 0 && <LeftOut what={`${plural(unlisted, 'rarer cause')} of failure`} more={more} />}
      </Causes>
      <div className="filters">
        {hasFanOuts && (
          <Choice
            name="fanOut"
            label="Fan-out"
            clears={['stage', 'cause']}
            options={totals.fanOuts.map(({ path }) => path)}
          />
        )}
        <Choice
          name="stage"
          label="Stage"
          clears={['cause']}
          options={totals.fanOuts.flatMap(({ stages }) => stages.map((one) => one.stage))}
        />
        <Choice name="state" label="State" clears={['cause']} options={STATES} isWords />
        {cause && <Choice name="cause" label="Cause" options={totals.causes.map((one) => one.cause)} />}
        <Search name="key" label="Key" placeholder="A whole key" />
        {totals.dead > 0 && (
          <a className="end" href={linkTo('runs.itemsCsv', { run: run.id, state: 'dead', fanOut, stage, cause })}>
            Download {fanOut || stage || cause ? 'these' : 'the'} failed items as CSV
          </a>
        )}
      </div>
      <Card>
        <PagedTable
          pages={items}
          columns={[opening, ...(hasFanOuts ? [FAN_OUT_COLUMN] : []), ...ITEM_COLUMNS]}
          keyOf={({ id }) => id}
          isChosen={(one) => one.id === chosen?.id}
          empty="No item matches."
        />
      </Card>
      {chosen && <Item key={chosen.id} run={run} item={chosen} steps={stepsOf(chosen.fanOut)} />}
    </>
  );
}

function Item({ run, item, steps }: { run: RunView; item: ItemView; steps: readonly string[] }): ReactNode {
  const events = usePages('runs.itemEvents', { run: run.id, item: item.id, limit: 20 }, !run.finishedAt);
  const replay = item.state === 'dead' && (
    <Replay
      run={run}
      label="Replay this item"
      question={`Replay ${item.name}?`}
      filter={{ items: [item.id] }}
      steps={steps}
    />
  );
  return (
    <Drawer name="item" title={item.name} actions={replay}>
      <p className="padded faint">
        It is id:{item.id}, in {item.fanOut}.
        {item.isGivenUp && ' It has been given up, so only “Replay this item” runs it again.'}
      </p>
      {item.waitsFor === 'approval' && <Asked run={run.id} item={item.id} />}
      <Loaded from={events}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty>No step with an effect has ended for this item.</Empty>
          ) : (
            rows.map((event, at) => (
              <Attempt key={event.entry} run={run.id} attempt={event} isFirst={at === rows.length - 1} />
            ))
          )
        }
      </Loaded>
      <More pages={events} />
    </Drawer>
  );
}

function Asked({ run, item }: { run: string; item: number }): ReactNode {
  return <Entries pages={usePages('inbox.list', { run, item, everyone: true })} here={run} />;
}
