import { type ErrorView, fields, type OverviewView } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { byRange, gather, type Survey, slicesOf, sumOf } from './survey.ts';

/** No index gives a cause without reading its run, so only this many of the newest failures are read. */
const MOST_FAILURES = 5000;
const MOST_CAUSES = 10;
const MESSAGE_LENGTH = 300;

type Failures = OverviewView['failures'];

/** The end of the span that holds the newest failures. The tallies say in which range to look for its start. */
async function narrow({ engine, subject }: Survey, span: store.Range, failed: store.Tally[]): Promise<store.Range> {
  if (sumOf(failed) <= MOST_FAILURES) return span;
  let wanted = MOST_FAILURES;
  for (const range of byRange(failed).reverse()) {
    if (range.count >= wanted)
      return { ...span, since: (await store.findNthFailure(engine.db, subject, range, wanted)) ?? range.since };
    wanted -= range.count;
  }
  return span;
}

/** The list under a script's name also has the runs of its pools, so its cause counts them too. */
async function countAsListed(survey: Survey, range: store.Range, cause: store.Cause, errorCode: string) {
  const { workflow, count } = cause;
  if (survey.subject.workflows.includes(workflow)) return count;
  const tally = (slice: store.Range) =>
    store.tallyMatches(survey.engine.db, { ...slice, workflow, status: 'failed', errorCode });
  return sumOf(await gather(await slicesOf(survey, range), tally));
}

export async function describeFailures(
  survey: Survey,
  span: store.Range,
  tallies: readonly store.Tally[],
): Promise<Failures> {
  const failed = tallies.filter(({ status }) => status === 'failed');
  const range = await narrow(survey, span, failed);
  const found = failed.length > 0 ? await store.listCauses(survey.engine.db, survey.subject, range, MOST_CAUSES) : [];
  const causes = await gather(found, async (cause) => {
    const code: string = JSON.parse(cause.code);
    // No list could be asked for a code that the filter refuses.
    if (!fields.runFilter.shape.errorCode.safeParse(code).success) return [];
    const { step = null, message = '' }: Partial<ErrorView> = JSON.parse(cause.error);
    const newest = { run: cause.id, step, message: message.slice(0, MESSAGE_LENGTH).toWellFormed() };
    return [{ workflow: cause.workflow, code, runs: await countAsListed(survey, range, cause, code), newest }];
  });
  causes.sort((a, b) => b.runs - a.runs);
  return { since: range.since.toISOString(), distinct: found[0]?.causes ?? 0, causes };
}
