import type { OverviewView, RunView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { count } from '../words.ts';

export type Status = RunView['status'];
export type Counts = OverviewView['counts'];

/** The times are those that the service counted between. An age would have moved by the time that it is followed. */
export interface Filter {
  readonly workflow?: string;
  readonly since?: string;
  readonly until?: string;
  readonly status?: Status;
  readonly errorCode?: string;
  readonly late?: 'true';
}

/** An overview, and the filter of the runs in its span. */
export interface Shown {
  readonly of: OverviewView;
  readonly filter: Filter;
}

export const runsPath = (filter: Filter): string => pathOf(['runs'], { ...filter });

export const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, one) => sum + one, 0);

/** A number of runs, which leads to their list. `what` says which they are to someone who hears the link alone. */
export function RunCount({ runs, filter, what }: { runs: number; filter: Filter; what: string }): ReactNode {
  if (runs === 0) return <span className="faint">0</span>;
  return (
    <Link href={runsPath(filter)} aria-label={`${count(runs)} ${what}`}>
      {count(runs)}
    </Link>
  );
}
