import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

/** Makes this the current build, or none. `workflows` has the hashes of its pinned workflows. */
export async function publishBuild(
  db: Db,
  name: string | undefined,
  workflows: ReadonlyMap<string, string>,
): Promise<void> {
  const others = db.updateTable('stepwell.builds').set({ is_current: false }).where('is_current', '=', true);
  await others.where('name', 'is distinct from', name ?? null).execute();
  if (name === undefined) return;
  const row = { is_current: true, workflows: JSON.stringify([...workflows]), published_at: sql<Date>`now()` };
  await db
    .insertInto('stepwell.builds')
    .values({ name, ...row })
    .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
    .execute();
}

export async function readCurrentBuild(db: Db): Promise<string | undefined> {
  return (await db.selectFrom('stepwell.builds').select('name').where('is_current', '=', true).executeTakeFirst())
    ?.name;
}

/** The hash of the pinned workflow that this build has published under this name. */
export async function findWorkflowOfBuild(db: Db, build: string, name: string): Promise<string | undefined> {
  const row = await db.selectFrom('stepwell.builds').select('workflows').where('name', '=', build).executeTakeFirst();
  return new Map<string, string>(JSON.parse(row?.workflows ?? '[]')).get(name);
}

export interface BuildUse {
  readonly name: string;
  readonly is_current: boolean;
  readonly published_at: Date | null;
  readonly unfinished: number;
  readonly failed: number;
  /** The published workflows whose new runs go to it. */
  readonly workflows: string[];
  /** The builds on which its runs start children: its own, and that of a file's last good version. */
  readonly uses: string[];
  /** A bulk action or gathered events may yet start runs on it. */
  readonly has_pending: boolean;
}

/** Every build that has been published or has a workflow stored, latest first, from one snapshot. */
export async function listBuilds(db: Db): Promise<BuildUse[]> {
  const countOf = (statuses: readonly string[]) =>
    sql`(select count(*) from stepwell.runs where status = any(${statuses}::text[]) and definition = any(hashes))`;
  const { rows } = await sql<BuildUse>`
    select name, coalesce(is_current, false) as is_current, published_at,
      ${countOf(['queued', 'running', 'waiting'])} as unfinished, ${countOf(['failed'])} as failed,
      array(select name from stepwell.workflows where definition = any(hashes) order by 1) as workflows,
      array(
        select distinct build from stepwell.definitions
        where hash = any(array(select pinned ->> 1 from json_array_elements(builds.workflows) as pinned))
      ) as uses,
      exists (select from stepwell.gatherings where definition = any(hashes)) or exists (
        select from stepwell.bulks where finished_at is null and strpos(definition::text, '"build":"' || used.name || '"') > 0
      ) as has_pending
    from stepwell.builds full join (
      select build as name, array_agg(hash) as hashes from stepwell.definitions where build is not null group by 1
    ) as used using (name)
    order by 2 desc, published_at desc nulls last, name`.execute(db);
  return rows;
}
