import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, TrackedScope } from '../tables/index.ts';

/** Events at one stage and state, which followed an event at another, or at the same, or none. */
export interface TrackedMove {
  fromStage: string | null;
  fromState: string | null;
  toStage: string;
  toState: string;
  total: number;
  errors: number;
  retries: number;
  deadLetters: number;
}

/** Of the last `items` items in the order of a list, which bounds the events that it reads. */
export async function listTrackedMoves(db: Db, { workflow, run }: TrackedScope, items: number): Promise<TrackedMove[]> {
  const { rows } = await sql<TrackedMove>`
    select "fromStage", "fromState", stage as "toStage", state as "toState", count(*) as total,
      count(*) filter (where is_error) as errors, count(*) filter (where type = 'retry_scheduled' or state = 'retry_ready') as retries,
      count(*) filter (where state = 'dead') as "deadLetters"
    from (
      select id from stepwell.tracked_items where ${matching({ workflow, run })} order by -priority desc, arrival desc limit ${items}
    ) as chosen, lateral (
      select type, stage, state, error is not null as is_error,
        lag(stage) over in_order as "fromStage", lag(state) over in_order as "fromState"
      from stepwell.tracked_events
      where item = chosen.id and ${matching({ run })} and stage is not null and state is not null
      window in_order as (order by arrival)
    ) as events group by 1, 2, 3, 4 order by 1, 2, 3, 4`.execute(db);
  return rows;
}
