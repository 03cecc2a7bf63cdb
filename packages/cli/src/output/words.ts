import { formatCount, shorten } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import type { ErrorView, RunView } from '@stepwell/ledger';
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
  return path === null ? message : `step ${path} (line ${line}): ${message}`;
}

export function oneLine(text: string): string {
  return printable(shorten(text, 300)).replace(/\s+/g, ' ');
}

export function describeProgress({ total, done, failed, running }: RunView['progress'][number]): string {
  const counts = [`${formatCount(done)} of ${formatCount(total)} done`];
  if (failed > 0) counts.push(`${formatCount(failed)} failed`);
  if (running > 1) counts.push(`${formatCount(running)} running`);
  return counts.join(', ');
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

/** A command that can be pasted into a shell, whatever the run is called. */
export function commandFor(verb: string, id: string): string {
  return `stepwell ${verb} ${id.startsWith('-') ? '-- ' : ''}${/^[\w.:@/-]+$/.test(id) ? id : `'${id.replaceAll("'", `'\\''`)}'`}`;
}
