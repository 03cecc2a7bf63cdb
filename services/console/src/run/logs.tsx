import type { LogView, RunView } from '@stepwell/contract';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { api, queries } from '../api.ts';
import { toneOf } from '../ui/badge.tsx';
import { Field } from '../ui/fields.tsx';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { count } from '../words.ts';

const KEPT_LINES = 2000;
const PAGE = 1000;
const FOLLOW_MS = 500;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the codes with which commands colour their output
const COLOURS = /\u001b\[[\d;]*m/g;

/** The end of a run's log, followed as it grows. */
export function Logs({ run }: { run: RunView }): ReactNode {
  const input = { run: run.id, limit: PAGE };
  const queryKey = ['runs.logs', input];
  const log = useQuery({
    queryKey,
    refetchInterval: !run.finishedAt && FOLLOW_MS,
    async queryFn() {
      const known = queries.getQueryData<readonly LogView[]>(queryKey) ?? [];
      const { data, next } = await api.call('runs.logs', { ...input, cursor: known.at(-1)?.entry.toString() });
      // A log that grows faster than it is read is taken up again at its end.
      return next === null
        ? [...known, ...data].slice(-KEPT_LINES)
        : (await api.call('runs.logs', { ...input, last: true })).data;
    },
  });
  const [sought, setSought] = useState('');
  const [view, isAtEnd] = [useRef<HTMLDivElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (isAtEnd.current) view.current?.scrollTo(0, view.current.scrollHeight);
  });

  if (!run.hasLogs)
    return (
      <Card>
        <Empty>This log has been dropped: the workflow keeps only those of its latest runs.</Empty>
      </Card>
    );
  const matches = ({ path: step, item, message }: LogView): boolean =>
    `${step} ${item} ${message}`.toLowerCase().includes(sought.toLowerCase());
  return (
    <Loaded from={log}>
      {(lines) => (
        <>
          <div className="filters">
            <Field label="Filter">
              {(id) => (
                <input id={id} type="search" value={sought} onChange={({ target }) => setSought(target.value)} />
              )}
            </Field>
            {lines.length >= PAGE && (
              <span className="faint">
                The latest {count(lines.length)} lines; <code>stepwell logs</code> prints all.
              </span>
            )}
          </div>
          <div
            className="card log"
            role="log"
            ref={view}
            onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
              isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
            }}
          >
            {lines.length === 0 && <Empty>No step has logged anything.</Empty>}
            {lines.filter(matches).map(({ entry, at, path: step, item, level, message }) => (
              <div key={entry} className={toneOf(level)}>
                <time dateTime={at}>{new Date(at).toLocaleTimeString('en-GB')}</time>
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
