import { EXCERPTED, restore } from '../checkpoint/excerpts.ts';
import type { Db, Json, KeptVariablesRow } from '../tables/index.ts';

/** The top-level steps before which a run has kept its variables, oldest first. */
export function listKeptSteps(db: Db, run: string): Promise<Pick<KeptVariablesRow, 'entry' | 'path'>[]> {
  return db
    .selectFrom('stepwell.kept_variables')
    .select(['entry', 'path'])
    .where('run', '=', run)
    .orderBy('entry')
    .execute();
}

/** The variables that changed before each of those steps, up to this entry. */
export async function listKeptVariables(db: Db, run: string, upTo: number): Promise<Json[]> {
  const rows = await db
    .selectFrom('stepwell.kept_variables as stored')
    .select(['variables', 'excerpts', EXCERPTED.as('excerpted')])
    .where('run', '=', run)
    .where('entry', '<=', upTo)
    .orderBy('entry')
    .execute();
  return rows.map(({ variables, excerpts, excerpted }) => restore(variables, excerpts, excerpted));
}
