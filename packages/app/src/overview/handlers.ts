import { patternOf, reaches } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { requireWorkflow } from '../access/scope.ts';
import type { Handlers } from '../context.ts';
import { checkZone } from '../runs/span.ts';
import { describeBacklog, describeWorkers } from './backlog.ts';
import { describeFailures } from './failures.ts';
import { periodsOf } from './periods.ts';
import { byStatus, gather, type Survey, slicesOf, sumOf } from './survey.ts';
import { describeWorkflows } from './workflows.ts';

/** A range as the filter of runs takes it, whose `until` includes its whole millisecond. */
const written = ({ since, before }: store.Range): { since: string; until: string } => ({
  since: since.toISOString(),
  until: new Date(before.getTime() - 1).toISOString(),
});

export const OVERVIEW = {
  async 'overview.get'({ span, workflow, zone = 'UTC' }, { engine, scope }) {
    const { db } = engine;
    checkZone(zone);
    if (workflow !== undefined) requireWorkflow(scope, workflow);
    const now = await store.readClock(db);
    const periods = periodsOf(span, zone, now);
    const starts = periods.map(({ since }) => since);
    const whole = { since: starts[0] as Date, before: now };

    const names = (await store.listWorkflowsWithRuns(db)).filter((name) => reaches(scope, name));
    const subject =
      workflow === undefined
        ? { workflows: names.filter((name) => !name.startsWith('script:')), hasScripts: !scope }
        : { workflows: [workflow], hasScripts: false };
    const survey: Survey = { engine, subject, filter: { workflow, within: patternOf(scope) } };

    const slices = await slicesOf(survey, whole);
    const tallies = await gather(slices, (slice) => store.tallyRuns(db, subject, store.cutAt(slice, starts)));
    const late = await gather(slices, (slice) => store.tallyMatches(db, { ...survey.filter, ...slice, isLate: true }));
    return {
      ...{ ...written(whole), counts: byStatus(tallies), late: sumOf(late), names },
      periods: periods.map((period) => ({
        ...written(period),
        counts: byStatus(tallies.filter(({ since }) => since >= period.since && since < period.before)),
      })),
      workflows: await describeWorkflows(survey, tallies, late),
      failures: await describeFailures(survey, whole, tallies),
      backlog: await describeBacklog(survey, scope),
      workers: scope ? null : await describeWorkers(engine),
    };
  },
} satisfies Handlers;
