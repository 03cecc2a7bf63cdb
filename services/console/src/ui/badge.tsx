import type { ReactNode } from 'react';
import { count, spaced } from '../words.ts';

export type Tone = 'good' | 'bad' | 'busy' | 'wait' | 'idle';

const TONES: Readonly<Record<Tone, readonly string[]>> = {
  good: ['completed', 'done', 'active', 'pass', 'yes', 'working'],
  bad: [
    'failed',
    'refused',
    'dead',
    'rejected',
    'error',
    'no',
    'fail',
    'critical',
    'no_workflow',
    'no_scheduler',
    'late',
  ],
  busy: ['running', 'sleeping', 'throttled', 'awaitingChild', 'checkedOut', 'checked_out', 'in_progress'],
  wait: [
    'waiting',
    'retry_ready',
    'retried',
    'backingOff',
    'interrupted',
    'locked',
    'paused',
    'schedule_paused',
    'cancelling',
    'warn',
    'warning',
    'stopped',
  ],
  idle: [],
};

export function toneOf(state: string): Tone {
  return (Object.keys(TONES) as Tone[]).find((tone) => TONES[tone].includes(state)) ?? 'idle';
}

export function Badge({ state, number }: { state: string; number?: number }): ReactNode {
  return (
    <span className={`badge ${toneOf(state)}`}>
      {number !== undefined && `${count(number)} `}
      {spaced(state)}
    </span>
  );
}

export type Counts = Readonly<Partial<Record<string, number>>>;

const present = (counts: Counts): [string, number][] =>
  Object.entries(counts).filter((entry): entry is [string, number] => Boolean(entry[1]));

/** Of a step's executions, a single one needs no number. */
export function Badges({ counts, ofStep }: { counts: Counts; ofStep?: boolean }): ReactNode {
  const parts = present(counts);
  const isSingle = ofStep && parts.length === 1 && parts[0]?.[1] === 1;
  return (
    <span className="row tight">
      {parts.map(([state, number]) => (
        <Badge key={state} state={state} number={isSingle ? undefined : number} />
      ))}
    </span>
  );
}

/** The shares of states in a whole. The smallest still shows. */
export function Meter({ counts }: { counts: Counts }): ReactNode {
  const order = Object.keys(TONES);
  const parts = present(counts).sort(([a], [b]) => order.indexOf(toneOf(a)) - order.indexOf(toneOf(b)));
  return (
    <span
      className="meter"
      role="img"
      aria-label={parts.map(([state, number]) => `${count(number)} ${spaced(state)}`).join(', ')}
    >
      {parts.map(([state, number]) => (
        <span key={state} className={toneOf(state)} style={{ flexGrow: number }} />
      ))}
    </span>
  );
}
