import { type OverviewView, UNFINISHED_STATUSES } from '@stepwell/contract';
import { type Engine, reaches, type Scope, SILENT_MS } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { byStatus, gather, type Survey, slicesOf } from './survey.ts';

const ALWAYS: store.Range = { since: new Date(0), before: new Date('9999-01-01') };

export async function describeBacklog(survey: Survey, scope: Scope): Promise<OverviewView['backlog']> {
  const { engine, subject, filter } = survey;
  const slices = await slicesOf(survey, ALWAYS, true);
  const runs = byStatus(
    await gather(slices, (slice) => store.tallyRuns(engine.db, subject, [slice], UNFINISHED_STATUSES)),
  );
  const late = byStatus(
    await gather(slices, (slice) =>
      store.tallyMatches(engine.db, { ...filter, ...slice, isLate: true, isUnfinished: true }),
    ),
  );
  const waits = (await store.listLines(engine.db, 0, 1, undefined))
    .filter(({ workflow }) => reaches(scope, workflow) && workflow === (filter.workflow ?? workflow))
    .map(({ waited_ms }) => Math.round(waited_ms));
  const standing = (status: (typeof UNFINISHED_STATUSES)[number]) => ({ runs: runs[status], late: late[status] });
  return {
    ...{ queued: standing('queued'), running: standing('running'), waiting: standing('waiting') },
    waitedMs: waits.length > 0 ? Math.max(...waits) : null,
  };
}

export async function describeWorkers({ db }: Engine): Promise<OverviewView['workers']> {
  const workers = (await store.listProcessLoads(db, SILENT_MS)).filter(({ role }) => role === 'worker');
  return { live: workers.length, steps: workers.reduce((sum, { running }) => sum + running, 0) };
}
