import type { TickDay, TickMonth } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { addressOf } from '../runs/filter.ts';
import type { Tone } from '../ui/badge.tsx';
import { count } from '../words.ts';
import { nameOfDate, nameOfMonth, weekdayOf } from './dates.ts';

interface Fate {
  readonly words: string;
  /** It says what the colour says. */
  readonly sign: string;
  readonly tone: Tone;
  of(day: TickDay): number | undefined;
}

/** What can become of a tick. A day takes the colour of the first that it has. */
const FATES: readonly Fate[] = [
  { words: 'failed', sign: '✕', tone: 'bad', of: ({ runs }) => runs.failed },
  { words: 'rejected', sign: '!', tone: 'bad', of: ({ runs }) => runs.rejected },
  { words: 'without a run', sign: '◇', tone: 'wait', of: ({ missed }) => missed },
  {
    words: 'not ended',
    sign: '▸',
    tone: 'busy',
    of: ({ runs: { queued = 0, running = 0, waiting = 0 } }) => queued + running + waiting,
  },
  { words: 'cancelled', sign: '–', tone: 'idle', of: ({ runs }) => runs.cancelled },
  { words: 'completed', sign: '✓', tone: 'good', of: ({ runs }) => runs.completed },
  { words: 'perhaps pruned', sign: '?', tone: 'idle', of: ({ pruned }) => pruned },
  { words: 'before the schedule began', sign: '○', tone: 'idle', of: ({ earlier }) => earlier },
  { words: 'to come', sign: '·', tone: 'idle', of: ({ upcoming }) => upcoming },
];

const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
const SHORT = new Intl.NumberFormat('en', { notation: 'compact' });

export function Legend(): ReactNode {
  return (
    <p className="row tight">
      {FATES.map(({ words, sign, tone }) => (
        <span key={words} className={`badge ${tone}`}>
          {sign} {words}
        </span>
      ))}
    </p>
  );
}

export function Month({ workflow, of: { month, zone, today, days } }: { workflow: string; of: TickMonth }): ReactNode {
  return (
    <section aria-label={nameOfMonth(month)}>
      <h3>{nameOfMonth(month)}</h3>
      <div className="days faint" aria-hidden="true">
        {WEEKDAYS.map((name) => (
          <span key={name}>{name}</span>
        ))}
      </div>
      <ol className="days">
        {days.map((day) => (
          <li
            key={day.date}
            style={{ gridColumnStart: weekdayOf(day.date) + 1 }}
            aria-current={day.date === today && 'date'}
          >
            <Day day={day} workflow={workflow} zone={zone} />
          </li>
        ))}
      </ol>
    </section>
  );
}

function Day({ day, workflow, zone }: { day: TickDay; workflow: string; zone: string }): ReactNode {
  const fates = FATES.map((fate) => ({ ...fate, ticks: fate.of(day) ?? 0 })).filter(({ ticks }) => ticks > 0);
  const told = fates.map(({ ticks, words }) => `${count(ticks)} ${words}`).join(', ');
  const label = `${nameOfDate(day.date)}: ${told || 'no ticks'}`;
  const look = { className: `day ${fates[0]?.tone ?? ''}`, title: label };
  const content = (
    <>
      <span className="unseen">{label}</span>
      <strong aria-hidden="true">{Number(day.date.slice(8))}</strong>
      {fates.map(({ words, sign, ticks }) => (
        <span key={words} aria-hidden="true">
          {sign}&thinsp;{ticks < 10_000 ? ticks : SHORT.format(ticks)}
        </span>
      ))}
    </>
  );
  return Object.keys(day.runs).length > 0 ? (
    <Link
      {...look}
      href={addressOf(
        [
          ['workflow', workflow],
          ['tickDate', day.date],
        ],
        zone,
      )}
    >
      {content}
    </Link>
  ) : (
    <div {...look}>{content}</div>
  );
}
