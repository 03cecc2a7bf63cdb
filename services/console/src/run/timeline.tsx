import type { StepView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { useApi } from '../api.ts';
import { Badges, toneOf } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Table } from '../ui/table.tsx';
import { useNow } from '../ui/time.tsx';
import { between, duration } from '../words.ts';
import type { Shown } from './data.ts';
import { countsOf, stateOf } from './standing.ts';

const MAX_ATTEMPTS = 500;

/** A row for each step, with a bar for each of its attempts; for the steps of a fan-out, one for all items. */
export function Timeline({ chosen, ...shown }: Shown & { chosen?: string }): ReactNode {
  const { run, details } = shown;
  const attempts = useApi('runs.attempts', { run: run.id, limit: MAX_ATTEMPTS }, !run.finishedAt).data?.data ?? [];
  const start = Date.parse(run.startedAt ?? run.createdAt);
  const now = useNow();
  const end = run.finishedAt ? Date.parse(run.finishedAt) : now;
  const share = (ms: number): string => `${(100 * Math.max(ms, 0)) / Math.max(end - start, 1)}%`;
  const bar = (key: string | number, from: number, to: number, tone: string, title: string): ReactNode => (
    <span key={key} className={tone} title={title} style={{ left: share(from - start), width: share(to - from) }} />
  );

  const barsOf = (step: StepView): ReactNode => {
    const { path, startedAt, finishedAt } = step;
    const counts = countsOf(shown, step);
    const own = attempts.filter((attempt) => attempt.path === path);
    const isOpen =
      !run.finishedAt &&
      Object.keys(counts).some((state) => ['busy', 'wait'].includes(toneOf(state)) && state !== 'retried');
    const [from, to] = [Date.parse(startedAt ?? ''), isOpen || !finishedAt ? end : Date.parse(finishedAt)];
    // Where attempts are drawn they give the colour, unless all that they hold is failures from before a replay.
    const isDrawn = own.some((attempt) => stateOf(attempt, step) === attempt.status);
    const tone = isOpen ? 'busy' : isDrawn ? 'idle' : counts.failed ? 'bad' : counts.completed ? 'good' : 'idle';
    return (
      <span className="track">
        {startedAt && bar('all', from, to, tone, duration(to - from))}
        {own.map((one) => {
          const { entry, at, durationMs, attempt } = one;
          const state = stateOf(one, step);
          const title = `Attempt ${attempt ?? 1}: ${state}, ${duration(durationMs)}`;
          return bar(entry, Date.parse(at) - durationMs, Date.parse(at), toneOf(state), title);
        })}
      </span>
    );
  };
  return (
    <Table
      rows={details.steps}
      keyOf={({ path }) => path}
      isChosen={({ path }) => path === chosen}
      empty="No step has started."
      columns={[
        {
          title: 'Step',
          cell: ({ path, name, depth, does }) => (
            <Choose to={{ step: path }} title={`${path}: ${does}`} style={{ marginLeft: depth * 14 }}>
              {name}
            </Choose>
          ),
        },
        { title: `0 to ${duration(end - start)}`, look: 'wide', cell: barsOf },
        {
          title: 'Span',
          look: 'number',
          cell: ({ isInstant, startedAt, finishedAt }) => !isInstant && finishedAt && between(startedAt, finishedAt),
        },
        { title: 'Result', cell: (step) => <Badges counts={countsOf(shown, step)} ofStep /> },
      ]}
    />
  );
}
