import type { Parsed } from '@stepwell/contract';
import { patternOf } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { requireWorkflow } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { readSpan } from './span.ts';

export type WrittenFilter = Parsed<'bulks.cancel'>['filter'];

const toAttribute = (pair: string): [string, string] => [
  pair.slice(0, pair.indexOf('=')),
  pair.slice(pair.indexOf('=') + 1),
];

/** The filter as the store takes it, held to the caller's workflows. An age counts from the database's clock. */
export async function readFilter({ engine: { db }, scope }: Context, written: WrittenFilter): Promise<store.RunFilter> {
  const { workflow, status, where = [], since, until, errorCode, idPrefix, version, late: isLate, bulk } = written;
  if (workflow !== undefined) requireWorkflow(scope, workflow);
  return {
    ...{ workflow, status, errorCode, idPrefix, isLate, bulk, within: patternOf(scope) },
    ...((since ?? until) !== undefined && readSpan(written, await store.readClock(db))),
    attributes: [where].flat().map(toAttribute),
    definitions: version === undefined ? undefined : await store.findVersions(db, version),
  };
}
