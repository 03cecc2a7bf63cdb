import { UNFINISHED_STATUSES } from '@stepwell/contract/vocabulary';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../ui/layout.tsx';
import { count, duration, plural } from '../words.ts';
import { runsPath, type Shown, totalOf } from './links.tsx';

interface FigureProps {
  readonly number: number;
  readonly what: string;
  readonly href: string;
  readonly isAlarm?: boolean;
  readonly children?: ReactNode;
}

function Figure({ number, what, href, isAlarm, children }: FigureProps): ReactNode {
  return (
    <li>
      <Link href={href}>
        <strong className={isAlarm ? 'alarm' : undefined}>{count(number)}</strong> {what}
      </Link>
      {children}
    </li>
  );
}

export function Totals({ of: { counts, late }, filter, title }: Shown & { title: string }): ReactNode {
  const [total, { completed, failed }] = [totalOf(counts), counts];
  return (
    <Card title={title}>
      <ul className="figures">
        <Figure number={total} what={total === 1 ? 'run' : 'runs'} href={runsPath(filter)} />
        <Figure number={completed} what="completed" href={runsPath({ ...filter, status: 'completed' })} />
        <Figure number={failed} what="failed" href={runsPath({ ...filter, status: 'failed' })} isAlarm={failed > 0} />
        <Figure number={late} what="late" href={runsPath({ ...filter, late: 'true' })} isAlarm={late > 0} />
      </ul>
    </Card>
  );
}

/** A shorter wait is a worker's ordinary pace. */
const NOTABLE_WAIT_MS = 1000;

export function Backlog({ of: { backlog, workers }, filter: { workflow } }: Shown): ReactNode {
  const waitedMs = backlog.waitedMs ?? 0;
  const wait = <span className="faint">A step has waited {duration(waitedMs)} for a worker</span>;
  return (
    <Card title="Now" actions={waitedMs >= NOTABLE_WAIT_MS && wait}>
      <ul className="figures">
        {UNFINISHED_STATUSES.map((status) => {
          const { runs, late } = backlog[status];
          return (
            <Figure key={status} number={runs} what={status} href={runsPath({ workflow, status })}>
              {late > 0 && (
                <Link
                  className="faint alarm"
                  href={runsPath({ workflow, status, late: 'true' })}
                  aria-label={`${count(late)} late and ${status}`}
                >
                  {count(late)} late
                </Link>
              )}
            </Figure>
          );
        })}
        {workers && (
          <Figure
            number={workers.live}
            what={workers.live === 1 ? 'worker' : 'workers'}
            href="/queues?tab=workers"
            isAlarm={workers.live === 0}
          >
            <span className="faint">
              {workers.live === 0 ? 'No step will start' : `on ${plural(workers.steps, 'step')}`}
            </span>
          </Figure>
        )}
      </ul>
    </Card>
  );
}
