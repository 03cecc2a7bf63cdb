export const count = (number: number): string => number.toLocaleString('en');

export const plural = (number: number, noun: string): string => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** `retry_ready` and `backingOff` as people write them. */
export const spaced = (name: string): string => name.replace(/_|(?=[A-Z])/g, ' ').toLowerCase();

const SIZES = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const PAIRS = [
  ['m', 's', SIZES.h],
  ['h', 'm', SIZES.d],
  ['d', 'h', Number.POSITIVE_INFINITY],
] as const;

/** To the nearest of at most two units, as in `1d 22h`. */
export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_500) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))}s`;
  const [large, small] = PAIRS.find(([, unit, upTo]) => ms < upTo - SIZES[unit] / 2) ?? PAIRS[2];
  const [total, ratio] = [Math.round(ms / SIZES[small]), SIZES[large] / SIZES[small]];
  return `${Math.floor(total / ratio)}${large}${total % ratio > 0 ? ` ${total % ratio}${small}` : ''}`;
}

/** `ms` is negative for the past. */
export function relative(ms: number): string {
  const step = Math.abs(ms) < SIZES.m ? SIZES.s : SIZES.m;
  const rounded = Math.round(Math.abs(ms) / step) * step;
  return rounded === 0 ? 'now' : ms < 0 ? `${duration(rounded)} ago` : `in ${duration(rounded)}`;
}

const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
export const DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

/** It leaves out the day and the year where they are today's. */
export function exactly(at: Date, now: Date): string {
  if (at.toDateString() === now.toDateString()) return CLOCK.format(at);
  return `${DAY.format(at)}${at.getFullYear() === now.getFullYear() ? '' : ` ${at.getFullYear()}`} ${CLOCK.format(at)}`;
}

export function between(from: string | null, to: string | null): string {
  return from === null ? '' : duration(Math.max(0, (to === null ? Date.now() : Date.parse(to)) - Date.parse(from)));
}

/** Generated ids differ most at their end. */
export const shortId = (id: string): string => (/^[\da-f-]{32,36}$/.test(id) ? `…${id.slice(-8)}` : id);

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function byteSize(bytes: number): string {
  if (bytes < 1000) return plural(bytes, 'byte');
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${count(Number((bytes / 1e6).toFixed(1)))} MB`;
}
