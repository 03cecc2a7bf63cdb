import type { StepwellError } from '@stepwell/sdk/errors';
import { type ReactNode, useEffect, useRef } from 'react';
import { isReachable } from '../transport.ts';
import { useWatched } from '../watched.ts';
import { useQueryParams } from './address.ts';

export function Page({
  title,
  above,
  beside,
  actions,
  children,
}: {
  title: string;
  above?: ReactNode;
  beside?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <title>{`${title} · Stepwell`}</title>
      <header className="page">
        <div>
          {above && <p className="faint">{above}</p>}
          <div className="row">
            <h1>{title}</h1>
            {beside}
          </div>
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({
  title,
  actions,
  children,
}: {
  title?: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card" aria-label={title}>
      {title !== undefined && (
        <header>
          <h2>{title}</h2>
          <div className="row">{actions}</div>
        </header>
      )}
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

export function Notice({ tone, children }: { tone: 'bad' | 'wait'; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

/** What was read last stays in sight under an error. That the service does not answer is said once, by `Outage`. */
export function Loaded<T>({
  from,
  children,
}: {
  from: { data: T | undefined; error: Error | null };
  children(data: T): ReactNode;
}): ReactNode {
  const error = (from.error as StepwellError | null)?.code === 'unreachable' ? null : from.error;
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {from.data === undefined ? !error && <Empty>Loading…</Empty> : children(from.data)}
    </>
  );
}

export function Outage(): ReactNode {
  return (
    !useWatched(isReachable) && (
      <div className="outage">
        <Notice tone="bad">
          Stepwell does not answer, so what is shown may be out of date. Is “stepwell serve” still running?
        </Notice>
      </div>
    )
  );
}

/** Facts without a value are left out. */
export function Facts({ of }: { of: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface TabsProps {
  readonly of: Readonly<Record<string, ReactNode>>;
  /** The one that shows at first, if that is not the first. */
  readonly usual?: string;
  /** The filters of one mean nothing in another. */
  readonly isApart?: boolean;
}

/** The chosen one is `tab` in the address. Only it is rendered. */
export function Tabs({ of, usual, isApart }: TabsProps): ReactNode {
  const [{ tab, ...filters }, change] = useQueryParams();
  const cleared = isApart && Object.fromEntries(Object.keys(filters).map((name) => [name, '']));
  const names = Object.keys(of).filter((name) => of[name]);
  const chosen = names.find((name) => name.toLowerCase() === tab) ?? usual ?? names[0] ?? '';
  const bar = useRef<HTMLElement>(null);
  // A link further up the page can choose a tab that is out of sight.
  useEffect(() => {
    if (tab) bar.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
  }, [tab]);
  return (
    <>
      <nav className="tabs" aria-label="Views" ref={bar}>
        {names.map((name) => (
          <button
            key={name}
            type="button"
            aria-current={name === chosen}
            onClick={() => change({ ...cleared, tab: name.toLowerCase() })}
          >
            {name}
          </button>
        ))}
      </nav>
      {of[chosen]}
    </>
  );
}
