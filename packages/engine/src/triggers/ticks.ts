// What a tick's run is told, and which stored runs count for a tick, whether the schedule fires it or a backfill.
import { createHash } from 'node:crypto';
import { dateIn } from '@stepwell/expressions';
import { nextTick, type Schedule } from '@stepwell/language';
import type { TickRun } from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';
import type { Firing } from './launch.ts';

/** Schedules with the same digest start the same run for a tick that they share. */
export const scheduleDigest = ({ zone, inputMap }: Schedule): string =>
  createHash('sha256')
    .update(JSON.stringify([zone, inputMap]))
    .digest('base64url')
    .slice(0, 12);

export function firingOfTick(schedule: Schedule, tick: number): Omit<Firing, 'definition' | 'program'> {
  const { zone, inputMap } = schedule;
  const subject = new Date(tick).toISOString();
  const facts = new Map(Object.entries({ kind: 'cron', scheduled_at: subject, scheduled_date: dateIn(zone, tick) }));
  return { inputMap, cause: { kind: 'cron', subject }, schedule: scheduleDigest(schedule), facts, depth: 0 };
}

export const digestsAt = (schedules: readonly Schedule[], tick: number): string[] =>
  schedules.filter((schedule) => nextTick(schedule, tick - 1) === tick).map(scheduleDigest);

/**
 * Of a tick's runs, those that count for the schedule with this digest: all but those of the file's other schedules. So
 * a run still counts after its schedule has been edited.
 */
export function runsOfSchedule(
  digest: string | undefined,
  schedules: readonly Schedule[],
  tick: number,
  runs: readonly TickRun[] = [],
): TickRun[] {
  const others = runs.length > 0 ? digestsAt(schedules, tick).filter((other) => other !== digest) : [];
  return runs.filter(({ options }) => !others.includes((JSON.parse(options) as RunOptions).schedule ?? ''));
}
