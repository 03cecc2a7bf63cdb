import { stringifyExact } from '@stepwell/sdk/json';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { count, shortId, spaced } from '../words.ts';
import { Handles } from './handles.tsx';
import { Facts } from './layout.tsx';

const SHOWN_LENGTH = 20_000;

/** It leads to the run's page, unless `href` names another. */
export function RunLink({ id, href }: { id: string | null | undefined; href?: string }): ReactNode {
  return (
    id && (
      <Link href={href ?? pathOf(['runs', id])} className="mono run" title={id}>
        {shortId(id)}
      </Link>
    )
  );
}

/** Text as it is, and any other value as JSON. */
export function Value({ of }: { of: unknown }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const text = typeof of === 'string' ? of || '""' : stringifyExact(of ?? null, undefined, 2);
  const isCut = !isWhole && text.length > SHOWN_LENGTH;
  return (
    <>
      <pre className="value" tabIndex={0}>
        {isCut ? text.slice(0, SHOWN_LENGTH) : text}
      </pre>
      {isCut && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
      <Handles of={of} />
    </>
  );
}

/** A value on one line of a table. */
export function Brief({ of }: { of: unknown }): ReactNode {
  const text = (typeof of === 'string' ? of : (stringifyExact(of) ?? '')).slice(0, 500);
  return (
    <span className="brief" title={text}>
      {text}
    </span>
  );
}

/** The members of a record, each whole and under its name. Null ones are left out. */
export function Details({ of }: { of: Readonly<Record<string, unknown>> }): ReactNode {
  const facts = Object.entries(of).map(([name, value]) => [
    spaced(name),
    value !== null && (
      <span className="typed" key={name}>
        {typeof value === 'string' ? value : stringifyExact(value)}
      </span>
    ),
  ]);
  return <Facts of={Object.fromEntries(facts)} />;
}

/** A file with its lines numbered. With `around`, only the line before `line` and so many after it. */
export function Source({ text, line, around }: { text: string; line?: number; around?: number }): ReactNode {
  const marked = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    if (around === undefined) marked.current?.scrollIntoView({ block: 'center' });
  }, [around]);
  const lines = text
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((words, at) => ({ words, number: at + 1 }));
  const shown = around === undefined || line === undefined ? lines : lines.slice(Math.max(0, line - 2), line + around);
  return (
    <pre className="source" tabIndex={0}>
      {shown.map(({ words, number }) => (
        <span
          key={number}
          data-line={number}
          className={number === line ? 'chosen' : undefined}
          ref={number === line ? marked : undefined}
        >
          {words}
          {'\n'}
        </span>
      ))}
    </pre>
  );
}
