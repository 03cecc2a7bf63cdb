import { APPROVE_ACTION, CHILD_ACTION, callsOf, type Path } from '@stepwell/language';
import { ASKED_ELSEWHERE } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Engine } from '../engine.ts';

type Batches = AsyncGenerator<store.TrimCounts>;

/** Forks and corrections find whom to ask again in the attempts at approvals and at calls of children, so those stay. */
async function keptPathsOf({ db, definitions }: Engine, run: store.LongRun): Promise<Path[]> {
  const { program } = await definitions.get(db, run.definition);
  return [...callsOf(program, APPROVE_ACTION), ASKED_ELSEWHERE, ...callsOf(program, CHILD_ACTION)];
}

export async function* previewTrim(engine: Engine, scope: store.PruneScope): Batches {
  for (const run of await store.listLongRuns(engine.db, scope))
    yield await store.countTrimmable(engine.db, scope, run, await keptPathsOf(engine, run));
}

/** Trims the unfinished runs, so that one that loops for ever keeps a history and a log of bounded age. */
export async function* trim(engine: Engine, scope: store.PruneScope): Batches {
  for (const run of await store.listLongRuns(engine.db, scope)) {
    const keptPaths = await keptPathsOf(engine, run);
    for (;;) {
      const counts = await store.trimSome(engine.db, scope, run, keptPaths);
      if (!counts) break;
      yield counts;
    }
  }
}
