import { sql } from 'kysely';
import { ERROR_CODE } from '../migrations/024-finding.ts';
import { IS_LISTED_SCRIPT } from '../migrations/029-overview.ts';
import type { Db, Json } from '../tables/index.ts';
import type { Subject } from './counts.ts';
import type { Range } from './ranges.ts';
import { inRange, runsWithStatus } from './reads.ts';

/** These columns of the failed runs, or of the newest `most` of each workflow. */
function failedRuns({ workflows, hasScripts }: Subject, range: Range, columns: string, most?: number) {
  const [select, limit] = [sql`select ${sql.raw(columns)}`, sql`limit ${most ?? null}`];
  return sql`(
    select one.* from unnest(${workflows}::text[]) as name,
      lateral (${select} from ${runsWithStatus(sql`name`, sql`'failed'`, inRange(range))} ${limit}) as one
    union all (
      ${select} from stepwell.runs
      where ${sql.lit(hasScripts)} and ${sql.raw(IS_LISTED_SCRIPT)} and status = 'failed' and ${inRange(range)}
      order by created_at desc ${limit}
    )
  ) as failed`;
}

/** The millisecond in which the `nth` newest failed run was submitted. */
export async function findNthFailure(db: Db, subject: Subject, range: Range, nth: number): Promise<Date | undefined> {
  const { rows } = await sql<{ created_at: Date }>`
    select created_at from ${failedRuns(subject, range, 'created_at', nth)}
    order by created_at desc offset ${nth - 1} limit 1`.execute(db);
  return rows[0]?.created_at;
}

export interface Cause {
  readonly workflow: string;
  /** As JSON text. */
  readonly code: Json;
  readonly count: number;
  /** The id and the error of its newest run. */
  readonly id: string;
  readonly error: Json;
  /** How many causes the range has in all. */
  readonly causes: number;
}

/** The commonest pairs of a workflow and an error's code. It reads the error of every failed run in the range. */
export async function listCauses(db: Db, subject: Subject, range: Range, limit: number): Promise<Cause[]> {
  const { rows } = await sql<Cause>`
    select top.workflow, code, count, causes, id, error from (
      select workflow, code, count(*), count(*) over () as causes, (array_agg(key order by created_at desc))[1] as newest
      from ${failedRuns(subject, range, `key, workflow, created_at, ${ERROR_CODE} as code`)}
      group by workflow, code having count(code) > 0 order by 3 desc, 1, 2 limit ${limit}
    ) as top join stepwell.runs on key = newest order by 3 desc, 1, 2`.execute(db);
  return rows;
}
