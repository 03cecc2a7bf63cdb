// What became of a workflow's ticks, day by day.
import type { TickDay, TickMonth } from '@stepwell/contract';
import { dateIn, timeOfReading } from '@stepwell/expressions';
import { firstTicks, type Program, type Rule, type Schedule } from '@stepwell/language';
import * as store from '@stepwell/store';
import { schedulesOf } from './backfill.ts';

const DAY_MS = 86_400_000;

/**
 * `ticks` has each schedule's times, and `stored` is in the order of time. A run counts although the schedule has been
 * edited and no longer has its tick, but it stands in for no other tick.
 */
function tally(
  ticks: readonly (readonly number[])[],
  stored: readonly store.TickStatus[],
  whyNone: (time: number) => 'missed' | 'pruned' | 'upcoming',
): Omit<TickDay, 'date' | 'earlier'> {
  const due = Float64Array.from(ticks.flat()).sort();
  const [runs, without] = [{} as Partial<Record<store.RunStatus, number>>, { missed: 0, pruned: 0, upcoming: 0 }];
  let next = 0;
  const passTicksBefore = (end: number): void => {
    for (; next < due.length && Number(due[next]) < end; next += 1) without[whyNone(Number(due[next]))] += 1;
  };
  for (const [at, [time, status]] of stored.entries()) {
    passTicksBefore(time);
    if (due[next] === time) next += 1;
    else if (stored[at - 1]?.[0] === time) continue;
    runs[status] = (runs[status] ?? 0) + 1;
  }
  passTicksBefore(Number.POSITIVE_INFINITY);
  return { runs, ...without };
}

/** When each schedule was published with its present times and zone. That is never, for one that is only in the file. */
async function readBeginnings(db: store.Db, name: string, schedules: readonly Schedule[]): Promise<number[]> {
  const unclaimed = (await store.listTriggers(db)).filter(({ workflow }) => workflow === name);
  return schedules.map(({ expression, zone }) => {
    const at = unclaimed.findIndex(({ rule: json }) => {
      const rule: Rule = JSON.parse(json);
      return 'schedule' in rule && rule.schedule.expression === expression && rule.schedule.zone === zone;
    });
    return at < 0 ? Number.POSITIVE_INFINITY : Number(unclaimed.splice(at, 1)[0]?.since);
  });
}

/** It reads a day at a time, so that a schedule which ticks every second neither fills the memory nor blocks the process. */
export async function readTickMonth(db: store.Db, program: Program, given: string | undefined): Promise<TickMonth> {
  const schedules = schedulesOf(program);
  const [{ zone }] = schedules;
  const now = (await store.readClock(db)).getTime();
  const today = dateIn(zone, now);
  const month = given ?? today.slice(0, 7);
  const pruned = await store.readPrunedTicks(db, program.name);
  const [firstPruned, lastPruned] = [Number(pruned?.first), Number(pruned?.last)];
  const whyNone = (time: number) =>
    time > now ? 'upcoming' : firstPruned <= time && time <= lastPruned ? 'pruned' : 'missed';
  const beginnings = await readBeginnings(db, program.name, schedules);

  const days: TickDay[] = [];
  for (let midnight = Date.parse(month); dateIn('UTC', midnight).startsWith(month); midnight += DAY_MS) {
    const [since, before] = [timeOfReading(zone, midnight), timeOfReading(zone, midnight + DAY_MS)];
    const ticks = schedules.map((schedule) => firstTicks(schedule, Number.POSITIVE_INFINITY, since - 1, before - 1));
    const stored = await store.listTickStatuses(db, program.name, new Date(since), new Date(before));
    const ofAll = tally(ticks, stored, whyNone);
    const expected = ticks.map((times, at) => times.filter((time) => time > Number(beginnings[at])));
    const { missed } = tally(expected, stored, whyNone);
    days.push({ date: dateIn('UTC', midnight), ...ofAll, missed, earlier: ofAll.missed - missed });
  }
  return { month, zone, today, days };
}
