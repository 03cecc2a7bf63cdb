import type { LogPage, RunView } from '@stepwell/contract';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { api, queries, untilAnswered } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { toneOf } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Search } from '../ui/fields.tsx';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { exactly, plural } from '../words.ts';

const PAGE = 1000;
const FOLLOW_MS = 500;
const SEARCH_AGAIN_MS = 5000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the codes with which commands colour their output
const COLOURS = /\u001b\[[\d;]*m/g;

type Lines = Pick<LogPage, 'data' | 'earlier'>;
type Part = { readonly run: string; readonly search?: string; readonly before?: number };

/** The service searches only so far in one request. */
async function readBack(part: Part, signal: AbortSignal): Promise<Lines> {
  let found: Lines = { data: [], earlier: part.before };
  while (found.earlier !== null && found.data.length < PAGE) {
    signal.throwIfAborted();
    const [before, limit] = [found.earlier, PAGE - found.data.length];
    const { data, earlier = null } = await api.call('runs.logs', { ...part, last: true, before, limit });
    found = { data: [...data, ...found.data], earlier };
  }
  return found;
}

/** Undefined where the log has grown by more than a page. */
async function readOn(run: string, known: Lines): Promise<Lines | undefined> {
  const { data, next } = await api.call('runs.logs', { run, limit: PAGE, cursor: known.data.at(-1)?.entry.toString() });
  if (next !== null) return undefined;
  const all = [...known.data, ...data];
  return all.length > PAGE ? { data: all.slice(-PAGE), earlier: all.at(-PAGE)?.entry } : { ...known, data: all };
}

/** A page of a run's log, or of its lines that match. The last page is followed as it grows. */
export function Logs({ run }: { run: RunView }): ReactNode {
  const [{ search, before }] = useQueryParams();
  const part: Part = { run: run.id, search, before: before ? Number(before) : undefined };
  const queryKey = ['runs.logs', part];
  const log = useQuery({
    queryKey,
    placeholderData: keepPreviousData,
    refetchInterval: run.finishedAt || before ? untilAnswered : search ? SEARCH_AGAIN_MS : FOLLOW_MS,
    async queryFn({ signal }) {
      const known = search || before ? undefined : queries.getQueryData<Lines>(queryKey);
      return (known && (await readOn(run.id, known))) ?? readBack(part, signal);
    },
  });
  const [view, isAtEnd] = [useRef<HTMLDivElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (isAtEnd.current || log.isPlaceholderData) view.current?.scrollTo(0, view.current.scrollHeight);
  });

  if (!run.hasLogs)
    return (
      <Card>
        <Empty>This log has been dropped: the workflow keeps only those of its latest runs.</Empty>
      </Card>
    );
  const now = new Date();
  return (
    <Loaded from={log}>
      {({ data: lines, earlier }) => (
        <>
          <div className="filters">
            <Search name="search" label="Search the whole log" clears={['before']} placeholder="Text, then Enter" />
            <span className="row">
              {Boolean(earlier || before) && (
                <span className="faint">This is {plural(lines.length, 'line')} of more.</span>
              )}
              {Boolean(earlier) && <Choose to={{ before: String(earlier) }}>Earlier lines</Choose>}
              {before && <Choose to={{ before: '' }}>Latest lines</Choose>}
            </span>
          </div>
          <div
            className="card log"
            role="log"
            aria-busy={log.isPlaceholderData}
            tabIndex={0}
            ref={view}
            onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
              isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
            }}
          >
            {lines.length === 0 && <Empty>{search ? 'No line matches.' : 'No step has logged anything.'}</Empty>}
            {lines.map(({ entry, at, path: step, item, level, message }) => (
              <div key={entry} className={toneOf(level)}>
                <time dateTime={at}>{exactly(new Date(at), now)}</time>
                <span className="faint">{item === null ? step : `${step} [${item}]`}</span>
                <span>
                  {level === 'info' ? '' : `${level}: `}
                  {message.replace(COLOURS, '')}
                </span>
              </div>
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
