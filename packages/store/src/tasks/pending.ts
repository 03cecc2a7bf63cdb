// Which kinds of occasional work a scheduler may have, in one statement.
import { type RawBuilder, sql } from 'kysely';
import { IS_OVERDUE } from '../runs/deadlines.ts';
import { Prepared } from '../sql/rows.ts';
import type { Db } from '../tables/index.ts';

/** `min` makes each of these one look into an index, where `exists` might scan. */
const SIGNS = {
  readyTasks: sql`(select min(queue) from stepwell.tasks where state = 'ready') is not null`,
  timers: sql`(select min(due_at) from stepwell.tasks where state = 'waiting' and held_by is null) < now() + interval '5s'`,
  schedules: sql`exists (select from stepwell.triggers where due_at is not null)`,
  events: sql`(select min(id) from stepwell.events) is not null`,
  pools: sql`exists (select from stepwell.pools)`,
  heldTasks: sql`(select min(held_by) from stepwell.tasks) is not null`,
  turns: sql`(select min(throttle) from stepwell.tasks where has_turn and throttle_ms > 0) is not null`,
  limits: sql`exists (select from stepwell.locks) or exists (select from stepwell.slots where not is_held)`,
  lateRuns: sql`(select min(deadline_at) from stepwell.runs where ${IS_OVERDUE}) is not null`,
  gatherings: sql`(select min(due_at) from stepwell.gatherings) <= now()`,
  handOvers: sql`(select min(due_at) from stepwell.run_lines) <= now()`,
  bulks: sql`(select min(next_at) from stepwell.bulks where status = 'running') is not null`,
} satisfies Record<string, RawBuilder<unknown>>;

export type Pending = Record<keyof typeof SIGNS, boolean | null>;

const PENDING = new Prepared<Pending>(
  sql`select ${sql.join(Object.entries(SIGNS).map(([name, sign]) => sql`${sign} as ${sql.id(name)}`))}`,
);

export async function readPending(db: Db): Promise<Pending> {
  return (await PENDING.execute(db, []))[0] as Pending;
}
