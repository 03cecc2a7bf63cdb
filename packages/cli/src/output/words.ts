import type { ErrorView, RunView } from '@stepwell/contract';
import { formatCount, shorten } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import { printable, type Style } from './terminal.ts';

export const STATUS_STYLES: Record<RunView['status'], Style> = {
  queued: 'dim',
  running: 'cyan',
  waiting: 'yellow',
  completed: 'green',
  failed: 'red',
  cancelled: 'yellow',
  rejected: 'red',
};

export function describeStep({ path, item }: { path: string; item: string | null }): string {
  return item === null ? path : `${path} [${item}]`;
}

export function describeError({ path, line, message }: ErrorView): string {
  return line === null ? message : `step ${path} (line ${line}): ${message}`;
}

export function oneLine(text: string): string {
  return printable(shorten(text, 300)).replace(/\s+/g, ' ');
}

/** Up to now where there is no end; empty where there is no start. */
export function elapsed(from: string | null, to: string | null): string {
  return from === null
    ? ''
    : formatDuration(Math.max(0, (to === null ? Date.now() : Date.parse(to)) - Date.parse(from)));
}

/** In the user's own zone. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/** A date or a time that the user types is in the zone in which times are printed. */
export const localZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

export const counted = (count: number, thing: string): string =>
  `${formatCount(count)} ${thing}${count === 1 ? '' : 's'}`;

export const describeAttributes = (attributes: RunView['attributes']): string =>
  Object.entries(attributes)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
