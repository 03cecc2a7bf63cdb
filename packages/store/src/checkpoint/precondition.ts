import { sql } from 'kysely';
import { givenLater, Prepared, parametersOf } from '../sql/rows.ts';
import { column, text } from '../tables/columns.ts';
import { type Db, TASK_KEY } from '../tables/index.ts';
import type { ClaimedTask } from '../tasks/tasks.ts';
import { isPaused } from '../workflows/pauses.ts';

/** What a checkpoint that took no lock has assumed: these claims hold, their root runs are at these revisions, and it is about `now`. */
export interface Precondition {
  readonly claims: readonly Pick<ClaimedTask, keyof typeof CLAIM>[];
  readonly now: Date;
  /** A workflow whose runs start here, and which therefore is not paused. */
  readonly starting?: string;
  /** The hash of their definition, which has not been pruned. */
  readonly stored?: string;
}

const CLAIM = { ...TASK_KEY, claim: text, revision: column<string>('xid') };

/** Locks the runs without waiting. A run that another transaction holds is about to change, so the precondition fails. */
export const PRECONDITION = sql`
  precondition as materialized (
    select count(stored.*) = count(*) and clock_timestamp() - ${null}::timestamptz between '-1s' and '1s'
      and not ${isPaused(sql`${null}::text`)}
      and ($3::text is null or exists (select from stepwell.definitions where hash = ${null})) as holds
    from ${givenLater(CLAIM)} left join lateral (
      select true from stepwell.runs where key = given.run and xmin = given.revision
        and given.claim = (select claim from stepwell.tasks where (run, id) = (given.run, given.id))
      for no key update skip locked
    ) as stored on true
  )`;
export const HOLDS = sql`(select holds from precondition)`;
const HOLD = new Prepared<{ holds: boolean }>(sql`with ${PRECONDITION} select holds from precondition`);

export const preconditionParameters = ({ now, claims, starting, stored }: Precondition): unknown[] => [
  now.toISOString(),
  starting ?? null,
  stored ?? null,
  ...parametersOf(CLAIM, claims),
];

/** Says whether the precondition holds, and if so keeps its runs locked until the transaction ends. */
export async function holdPrecondition(db: Db, precondition: Precondition): Promise<boolean> {
  return (await HOLD.execute(db, preconditionParameters(precondition)))[0]?.holds === true;
}
