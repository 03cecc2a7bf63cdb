import type { OverviewView } from '@stepwell/contract';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { Disclosure } from '../ui/disclosure.tsx';
import { Card, Empty } from '../ui/layout.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { count, DAY } from '../words.ts';
import { type Filter, RunCount, runsPath, type Shown, type Status, totalOf } from './links.tsx';

type Period = OverviewView['periods'][number];

/** From the foot of a bar to its top. Failures stand on the axis, where their heights can be compared. */
const STACK: readonly Status[] = ['failed', 'rejected', 'cancelled', 'completed', 'waiting', 'running', 'queued'];
/** A whole number of days, also where a bar is a quarter of one. */
const TICK_EVERY = 8;
const DAY_MS = 86_400_000;

const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });

function nameOf({ since, until }: Period): string {
  const [from, to] = [Date.parse(since), Date.parse(until) + 1];
  const isWholeDay = CLOCK.format(from) === CLOCK.format(to) && to - from > DAY_MS / 2;
  return isWholeDay ? DAY.format(from) : `${DAY.format(from)} ${CLOCK.format(from)} to ${CLOCK.format(to)}`;
}

const during = (filter: Filter, { since, until }: Period, status?: Status): Filter => ({
  ...{ ...filter, since, until },
  status,
});

/** The top of the scale: a round number whose half is whole. */
function ceilingOf(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(most));
  const steps = unit === 1 ? [2, 4, 6, 8] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8];
  return Math.round((steps.find((step) => step * unit >= most) ?? 10) * unit);
}

/** Left and right go to the next bar that has runs, and up and down go through a bar's statuses. */
function moveFocus(event: KeyboardEvent<HTMLAnchorElement>): void {
  const link = event.currentTarget;
  const feet = [...(link.closest('.bars')?.querySelectorAll('a:first-child') ?? [])];
  const at = feet.findIndex((foot) => foot.parentElement === link.parentElement);
  const targets: Readonly<Record<string, Element | null | undefined>> = {
    ...{ ArrowLeft: feet[at - 1], ArrowRight: feet[at + 1], Home: feet[0], End: feet.at(-1) },
    ...{ ArrowUp: link.nextElementSibling, ArrowDown: link.previousElementSibling },
  };
  if (!(event.key in targets) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  (targets[event.key] as HTMLElement | null | undefined)?.focus();
}

/** Each part of a bar is a link. Together they are one stop of the Tab key. */
function Bars({ of: { periods, since, until }, filter }: Shown): ReactNode {
  const [focused, setFocused] = useState('');
  const [pointed, setPointed] = useState('');
  const top = ceilingOf(Math.max(...periods.map(({ counts }) => totalOf(counts))));
  const tickFormat = Date.parse(until) - Date.parse(since) > 2 * DAY_MS ? DAY : CLOCK;
  const midnight = periods.findIndex((period) => CLOCK.format(Date.parse(period.since)) === '00:00');
  const firstTick = tickFormat === DAY ? Math.max(0, midnight) : 0;
  const bars = periods.map((period) => ({
    period,
    parts: STACK.filter((status) => period.counts[status] > 0).map((status) => ({
      status,
      id: `${period.since} ${status}`,
      label: `${count(period.counts[status])} ${status}, ${nameOf(period)}`,
    })),
  }));
  const parts = bars.flatMap((bar) => bar.parts);
  const stop = parts.find(({ id }) => id === focused) ?? parts.at(-1);
  const point = (id: string): void => {
    setFocused(id);
    setPointed(id);
  };
  return (
    <div className="chart">
      <div className="scale faint" aria-hidden>
        {[top, top / 2, 0].map((mark) => (
          <span key={mark}>{count(mark)}</span>
        ))}
      </div>
      <div className="bars" role="toolbar" aria-label="Runs by period and status, oldest first">
        {bars.map(({ period, parts: stacked }) => (
          <div key={period.since}>
            {stacked.map(({ status, id, label }) => (
              <Link
                key={status}
                href={runsPath(during(filter, period, status))}
                className={`paint ${status}`}
                style={{ height: `${(100 * period.counts[status]) / top}%` }}
                aria-label={label}
                tabIndex={id === stop?.id ? 0 : -1}
                onKeyDown={moveFocus}
                onFocus={() => point(id)}
                onBlur={() => setPointed('')}
                onPointerEnter={() => setPointed(id)}
                onPointerLeave={() => setPointed('')}
              />
            ))}
          </div>
        ))}
      </div>
      <div className="ticks faint" aria-hidden>
        {periods.map((period, at) => (
          <span key={period.since}>
            {at % TICK_EVERY === firstTick && at + 3 < periods.length && tickFormat.format(Date.parse(period.since))}
          </span>
        ))}
      </div>
      <p className="faint" aria-hidden>
        {parts.find(({ id }) => id === pointed)?.label ??
          'Choose a bar to list its runs. Arrow keys move between bars.'}
      </p>
    </div>
  );
}

/** The same figures for a finger, which cannot hit a thin bar. */
function Periods({ of, filter, statuses }: Shown & { statuses: readonly Status[] }): ReactNode {
  const columns = [undefined, ...statuses].map(
    (status): Column<Period> => ({
      title: status ? status.replace(/^./, (first) => first.toUpperCase()) : 'Runs',
      look: 'number',
      cell: (period) => (
        <RunCount
          runs={status ? period.counts[status] : totalOf(period.counts)}
          filter={during(filter, period, status)}
          what={`${status ?? 'in all'}, ${nameOf(period)}`}
        />
      ),
    }),
  );
  return (
    <Table
      rows={of.periods.filter(({ counts }) => totalOf(counts) > 0).reverse()}
      keyOf={({ since }) => since}
      columns={[{ title: 'Submitted', look: 'wide', cell: nameOf }, ...columns]}
      empty={null}
    />
  );
}

export function Chart({ of, filter, empty }: Shown & { empty: ReactNode }): ReactNode {
  const statuses = STACK.filter((status) => of.counts[status] > 0);
  const legend = statuses.map((status) => (
    <Link key={status} className="legend" href={runsPath({ ...filter, status })}>
      <span className={`paint ${status}`} /> {count(of.counts[status])} {status}
    </Link>
  ));
  return (
    <Card title="Runs over time" actions={legend}>
      {statuses.length === 0 ? (
        <Empty>{empty}</Empty>
      ) : (
        <>
          <Bars of={of} filter={filter} />
          <Disclosure summary="As a table">
            <Periods of={of} filter={filter} statuses={statuses} />
          </Disclosure>
        </>
      )}
    </Card>
  );
}
