import type { OverviewView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../ui/layout.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { count, duration, plural } from '../words.ts';
import { type Filter, RunCount, runsPath, type Shown, totalOf } from './links.tsx';

type Row = OverviewView['workflows'][number];

export function Workflows({ of, filter }: Shown): ReactNode {
  const counting = (title: string, what: string, runs: (row: Row) => number, more?: Filter): Column<Row> => ({
    title,
    look: 'number',
    cell: (row) => (
      <RunCount
        runs={runs(row)}
        filter={{ ...filter, ...more, workflow: row.workflow }}
        what={`${what} in ${row.workflow}`}
      />
    ),
  });
  const timing = (title: string, figure: 'medianMs' | 'p95Ms'): Column<Row> => ({
    title,
    look: 'number',
    cell: ({ workflow, durations, counts }) =>
      durations ? (
        <Link href={runsPath({ ...filter, workflow, status: 'completed' })}>
          {durations.isSample && '≈ '}
          {duration(durations[figure])}
        </Link>
      ) : (
        counts.completed > 0 && <span className="faint">none sampled</span>
      ),
  });
  const name: Column<Row> = {
    title: 'Workflow',
    look: 'wide',
    cell: ({ workflow }) => (
      <Link href={runsPath({ ...filter, workflow })} title={workflow}>
        {workflow}
      </Link>
    ),
  };
  const samples = of.workflows.flatMap(({ durations }) => (durations?.isSample ? durations.runs : []));
  const rest = of.workflows.reduce((left, { counts }) => left - totalOf(counts), totalOf(of.counts));
  return (
    <Card title="By workflow">
      <Table
        rows={of.workflows}
        keyOf={({ workflow }) => workflow}
        empty="Only scripts have run."
        columns={[
          name,
          counting('Runs', 'submitted', ({ counts }) => totalOf(counts)),
          counting('Failed', 'failed', ({ counts }) => counts.failed, { status: 'failed' }),
          counting('Late', 'late', ({ late }) => late, { late: 'true' }),
          timing('Median', 'medianMs'),
          timing('95th percentile', 'p95Ms'),
        ]}
      />
      <p className="footnote faint">
        Durations are of completed runs.
        {samples.length > 0 &&
          ` Those with ≈ come from a sample of up to ${count(Math.max(...samples))} runs, spread over the span.`}
        {rest > 0 && ` This table leaves out ${plural(rest, 'run')} of scripts or of less busy workflows.`}
      </p>
    </Card>
  );
}
