import type { OverviewView } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { byRange, byStatus, gather, groupBy, type Survey, sumOf } from './survey.ts';

const MOST_WORKFLOWS = 50;
const SAMPLE_RUNS = 1000;

type Row = OverviewView['workflows'][number];

/** Each range gives its share of the sample, so that a busy hour weighs more than a quiet one. */
async function readDurations({ engine }: Survey, workflow: string, tallies: store.Tally[]): Promise<Row['durations']> {
  const ranges = byRange(tallies).filter((range) => byStatus(range.tallies).completed > 0);
  if (ranges.length === 0) return null;
  const rate = Math.min(1, SAMPLE_RUNS / sumOf(ranges));
  let passed = 0;
  const shares = ranges.map(({ since, before, count }) => {
    passed += count;
    return { since, before, share: Math.round(passed * rate) - Math.round((passed - count) * rate) };
  });
  const measured = await store.measureDurations(engine.db, workflow, shares);
  return measured ? { ...measured, isSample: measured.runs < byStatus(tallies).completed } : null;
}

/** A script that was not asked for has no row, because the list under its name also has the runs of its pools. */
export function describeWorkflows(
  survey: Survey,
  tallies: readonly store.Tally[],
  late: readonly Pick<store.Tally, 'workflow' | 'count'>[],
): Promise<Row[]> {
  const groups = groupBy(tallies, ({ workflow }) => workflow);
  const busiest = survey.subject.workflows
    .map((workflow) => ({ workflow, own: groups.get(workflow) ?? [] }))
    .filter(({ own }) => own.length > 0)
    .sort((a, b) => sumOf(b.own) - sumOf(a.own));
  return gather(busiest.slice(0, MOST_WORKFLOWS), async ({ workflow, own }) => [
    {
      workflow,
      counts: byStatus(own),
      late: sumOf(late.filter((one) => one.workflow === workflow)),
      durations: await readDurations(survey, workflow, own),
    },
  ]);
}
