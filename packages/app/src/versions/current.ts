import { type Definition, toDefinitionRow } from '@stepwell/engine';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { lookUpWorkflow } from '../workflows/catalog.ts';

export interface Version extends store.VersionUse {
  /** Its workflow's current one, if there is one. */
  readonly current: Definition | undefined;
  readonly isCurrent: boolean;
}

/** The versions of the unfinished runs that a filter chooses. */
export async function findVersions(context: Context, filter: store.RunFilter): Promise<Version[]> {
  const uses = await store.listVersionsInUse(context.engine.db, filter);
  const currents = new Map<string, Definition | undefined>();
  for (const name of new Set(uses.map(({ workflow }) => workflow)))
    currents.set(name, await lookUpWorkflow(context, name));
  return uses.map((use) => {
    const current = currents.get(use.workflow);
    return { ...use, current, isCurrent: current !== undefined && toDefinitionRow(current).hash === use.definition };
  });
}
