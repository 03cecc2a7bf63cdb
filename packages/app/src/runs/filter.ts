import type { Parsed } from '@stepwell/contract';
import { patternOf } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { requireWorkflow } from '../access/scope.ts';
import { getBulk } from '../bulks/find.ts';
import type { Context } from '../context.ts';
import { readSpan } from './span.ts';

export type WrittenFilter = Parsed<'bulks.cancel'>['filter'];

const toAttribute = (pair: string): [string, string] => [
  pair.slice(0, pair.indexOf('=')),
  pair.slice(pair.indexOf('=') + 1),
];

/** The filter as the store takes it, held to the caller's workflows. An age counts from the database's clock. */
export async function readFilter(context: Context, written: WrittenFilter): Promise<store.RunFilter> {
  const [{ db }, { scope }] = [context.engine, context];
  const {
    workflow,
    status,
    where = [],
    since,
    until,
    tickDate: date,
    zone,
    errorCode,
    idPrefix,
    version,
    build,
    late: isLate,
    bulk,
  } = written;
  if (workflow !== undefined) requireWorkflow(scope, workflow);
  if (bulk !== undefined) await getBulk(context, bulk);
  return {
    ...{ workflow, status, errorCode, idPrefix, isLate, bulk, within: patternOf(scope) },
    ...((since ?? until) !== undefined && readSpan(written, await store.readClock(db))),
    ticks: date === undefined ? undefined : { workflow, ...readSpan({ since: date, until: date, zone }, new Date()) },
    isUnfinished: written.unfinished || undefined,
    hasEnded: written.unfinished === false || undefined,
    attributes: [where].flat().map(toAttribute),
    definitions: (version ?? build) === undefined ? undefined : await store.findVersions(db, version ?? '', build),
  };
}

/** A kept count has settled the times: an age that was read again would lose the oldest of its runs. */
export async function readCounted(
  context: Context,
  { filter, counted }: { filter: WrittenFilter; counted?: string },
): Promise<store.RunFilter> {
  if (counted === undefined) return readFilter(context, filter);
  return { ...(await readFilter(context, { ...filter, since: undefined, until: undefined })), counted };
}
