import { stripVTControlCharacters } from 'node:util';
import type { LogPage, LogView, Parsed } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { page } from '../pages.ts';
import { toLogView } from './views.ts';

const LINES_PER_READ = 1000;
/** One request searches at most this many times `LINES_PER_READ`, and then says where to go on. */
const MAX_READS = 20;

const textOf = ({ path, item, level, message }: LogView): string =>
  `${path} ${item === null ? '' : `[${item}] `}${level === 'info' ? '' : `${level}: `}${stripVTControlCharacters(message)}`;

export async function readLog(
  db: store.Db,
  { key, last_entry }: store.RunSummary,
  { cursor = 0, limit, last, before, search }: Omit<Parsed<'runs.logs'>, 'run'>,
): Promise<LogPage> {
  if (!last && before === undefined && search === undefined)
    return page(
      (await store.listLogs(db, key, cursor, last_entry, limit + 1)).map(toLogView),
      limit,
      ({ entry }) => entry,
    );

  // Postgres can neither read a message with NUL nor fold case in every locale, so the lines are matched here.
  const sought = search?.toLowerCase();
  const size = sought ? LINES_PER_READ : limit + 1;
  const found: LogView[] = [];
  let earlier: number | null = before ?? last_entry + 1;
  for (let reads = 0; earlier !== null && found.length <= limit && reads < MAX_READS; reads += 1) {
    const lines: LogView[] = (await store.listLogsBefore(db, key, earlier, size)).map(toLogView);
    found.push(...lines.filter((line) => !sought || textOf(line).toLowerCase().includes(sought)));
    earlier = lines[size - 1]?.entry ?? null;
  }
  const data = found.slice(0, limit).reverse();
  return { data, next: null, earlier: found.length > limit ? data[0]?.entry : earlier };
}
