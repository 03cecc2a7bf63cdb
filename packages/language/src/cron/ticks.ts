import { offsetAt } from '@stepwell/expressions';
import type { Cron } from './parse.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 86_400 * SECOND;
/** The 29th of February falls on each weekday at least this often. */
const LONGEST_GAP = 41 * 366 * DAY;

export interface Timetable {
  readonly cron: Cron;
  readonly zone: string;
}

/** The first reading of a clock, from `from` on, that the fields admit. Readings are written as if the clock kept UTC. */
function nextReading(cron: Cron, from: number): number | undefined {
  const end = cron.years ? Date.UTC(Math.max(...cron.years) + 1, 0) : from + LONGEST_GAP;
  for (let midnight = Math.floor(from / DAY) * DAY; midnight < end; midnight += DAY) {
    const second = isOnDay(cron, new Date(midnight)) ? nextSecond(cron, (from - midnight) / SECOND) : undefined;
    if (second !== undefined) return midnight + second * SECOND;
  }
  return undefined;
}

function isOnDay({ days, weekdays, months, years, isEitherDay }: Cron, date: Date): boolean {
  if (!months.includes(date.getUTCMonth() + 1) || years?.includes(date.getUTCFullYear()) === false) return false;
  const [isDay, isWeekday] = [days.includes(date.getUTCDate()), weekdays.includes(date.getUTCDay())];
  return isEitherDay ? isDay || isWeekday : isDay && isWeekday;
}

function nextSecond({ hours, minutes, seconds }: Cron, from: number): number | undefined {
  for (const hour of hours.filter((one) => (one + 1) * 3600 > from)) {
    for (const start of minutes.map((minute) => hour * 3600 + minute * 60)) {
      const second = start + 60 > from ? seconds.find((one) => start + one >= from) : undefined;
      if (second !== undefined) return start + second;
    }
  }
  return undefined;
}

export function isPossible(cron: Cron): boolean {
  return nextReading(cron, 0) !== undefined;
}

/** The first whole second after `low`, and up to `high`, from which `holds` is true. It must hold at `high`. */
function firstSecond(low: number, high: number, holds: (time: number) => boolean): number {
  if (high - low <= SECOND) return high;
  const middle = low + Math.floor((high - low) / (2 * SECOND)) * SECOND;
  return holds(middle) ? firstSecond(low, middle, holds) : firstSecond(middle, high, holds);
}

/** Whether the clocks were put back, and have shown this reading once already. */
function isRepeated(zone: string, time: number): boolean {
  const earlier = offsetAt(zone, time - DAY);
  const shift = earlier - offsetAt(zone, time);
  return shift > 0 && offsetAt(zone, time - shift) === earlier;
}

/**
 * The first tick after a time. It depends on nothing else, so catching up, restarting and ticking live all agree.
 * A fixed time that the clocks skip fires at the end of the gap, and one that they repeat fires the first time only.
 */
export function nextTick({ cron, zone }: Timetable, after: number): number | undefined {
  let from = Math.floor(after / SECOND) * SECOND + SECOND;
  let offset = offsetAt(zone, from - SECOND);
  for (;;) {
    const reading = nextReading(cron, from + offset);
    if (reading === undefined) return undefined;
    const tick = reading - offset;
    // No zone changes its offset twice in one day.
    const horizon = Math.min(tick, from + DAY);
    if (offsetAt(zone, horizon) !== offset) {
      from = firstSecond(from - SECOND, horizon, (time) => offsetAt(zone, time) !== offset);
      offset = offsetAt(zone, from);
      if (cron.isFixedTime && reading < from + offset) return from;
    } else if (horizon < tick) {
      from = Math.max(horizon, tick - 2 * DAY);
      offset = offsetAt(zone, from - SECOND);
    } else if (cron.isFixedTime && isRepeated(zone, tick)) from = tick + SECOND;
    else return tick;
  }
}

/** The later ticks in a tick's hour on the clock, found without a look at the zone for each. None where the clocks change. */
function restOfHour({ cron, zone }: Timetable, tick: number): number[] {
  if (cron.minutes.length * cron.seconds.length === 1) return [];
  const offset = offsetAt(zone, tick);
  const start = Math.floor((tick + offset) / HOUR) * HOUR - offset;
  if (offsetAt(zone, start + HOUR) !== offset || (cron.isFixedTime && offsetAt(zone, tick - DAY) !== offset)) return [];
  return cron.minutes
    .flatMap((minute) => cron.seconds.map((second) => start + (minute * 60 + second) * SECOND))
    .filter((time) => time > tick);
}

/** The first `count` ticks after `after`, up to and including `until`. */
export function firstTicks(
  timetable: Timetable,
  count: number,
  after: number,
  until = Number.POSITIVE_INFINITY,
): number[] {
  const ticks: number[] = [];
  while (ticks.length < count) {
    const tick = nextTick(timetable, ticks.at(-1) ?? after);
    if (tick === undefined || tick > until) break;
    ticks.push(tick);
    if (ticks.length < count && until - tick >= MINUTE)
      ticks.push(
        ...restOfHour(timetable, tick)
          .filter((time) => time <= until)
          .slice(0, count - ticks.length),
      );
  }
  return ticks;
}

/** The last `count` ticks of the same span, found without visiting those before them. */
export function lastTicks(timetable: Timetable, count: number, after: number, until: number): number[] {
  const areFew = (start: number): boolean => firstTicks(timetable, count + 1, start, until).length <= count;
  const [low, high] = [Math.floor(after / SECOND) * SECOND, Math.floor(until / SECOND) * SECOND];
  return firstTicks(timetable, count, areFew(low) ? low : firstSecond(low, high, areFew), until);
}
