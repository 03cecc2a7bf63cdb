import { sql } from 'kysely';
import { IS_BACKFILLED } from '../bulks/ticks.ts';
import { given, names } from '../sql/rows.ts';
import { omit } from '../tables/columns.ts';
import { type Db, TABLES, type TriggerRow } from '../tables/index.ts';
import { IN_FORCE } from '../workflows/layers.ts';

export type NewTrigger = Omit<TriggerRow, 'since'>;
export type PublishedTrigger = TriggerRow & {
  definition: string;
  /** When its folder became active; null at the root. */
  active_since: Date | null;
};

const NEW_TRIGGER = omit(TABLES.triggers, 'since');

/** Makes these the only triggers, unless it `keepsOthers`. One that is known already keeps its age and its place. */
export async function replaceTriggers(db: Db, triggers: readonly NewTrigger[], keepsOthers: boolean): Promise<void> {
  await sql`
    with wanted as (select * from ${given(NEW_TRIGGER, triggers)}), removed as (
      delete from stepwell.triggers as stored where not ${keepsOthers}::boolean
        and not exists (select from wanted where (workflow, key) = (stored.workflow, stored.key))
    )
    insert into stepwell.triggers (${names(NEW_TRIGGER)}) select * from wanted on conflict (workflow, key) do update
    set (layer, file, position, definition, rule) =
      (excluded.layer, excluded.file, excluded.position, excluded.definition, excluded.rule)`.execute(db);
}

const DEFINITION = sql`
  coalesce(triggers.definition, (select definition from stepwell.workflows where name = workflow))`;

/** Those that have something to run, in any layer. */
const PUBLISHED = sql`
  select workflow, key, kind, topic, since, due_at, layer, file, position, rule, ${DEFINITION} as definition,
    (select since from stepwell.active_layer where name = layer) as active_since
  from stepwell.triggers where rule is not null and ${DEFINITION} is not null`;
const ACTIVE = sql`${PUBLISHED} and ${IN_FORCE}`;
const SCHEDULE_PAUSES = sql`stepwell.workflow_pauses as pause where pause.workflow = triggers.workflow and is_schedule`;
const TICKING = sql`${ACTIVE} and not exists (select from ${SCHEDULE_PAUSES} and ended_at is null)`;

export async function listTriggers(db: Db): Promise<PublishedTrigger[]> {
  return (await sql<PublishedTrigger>`${PUBLISHED} order by workflow, position`.execute(db)).rows;
}

/** The active triggers for an event. `url-match` triggers hear every named event, since any may carry a URL. */
export async function listListeners(db: Db, kind: string, topic: string): Promise<PublishedTrigger[]> {
  const query = sql<PublishedTrigger>`
    ${ACTIVE} and (kind = ${kind} and topic = ${topic} or kind = 'url-match' and ${kind} = 'event')
    order by workflow, position`;
  return (await query.execute(db)).rows;
}

/** Undefined where no schedule has a tick to come. */
export async function msToNextTick(db: Db): Promise<number | undefined> {
  const { rows } = await sql<{ ms: number | null }>`
    select (extract(epoch from min(due_at) - clock_timestamp()) * 1000)::float8 as ms
    from (${TICKING}) as active`.execute(db);
  return rows[0]?.ms ?? undefined;
}

/** The ticks before `unpaused_at` came while it was paused. */
type DueSchedule = PublishedTrigger & { due_at: Date; unpaused_at: Date | null };

/** Schedules that are due, and that no other scheduler is firing. */
export async function lockDueSchedules(db: Db, now: Date, limit: number): Promise<DueSchedule[]> {
  const { rows } = await sql<DueSchedule>`
    select *, (select max(ended_at) from ${SCHEDULE_PAUSES} and ended_at >= due_at) as unpaused_at from (
      ${TICKING} and due_at <= ${now} order by due_at, workflow limit ${limit} for update of triggers skip locked
    ) as triggers
  `.execute(db);
  return rows;
}

export async function moveSchedule(db: Db, { workflow, key }: TriggerRow, due_at: Date | null): Promise<void> {
  await db
    .updateTable('stepwell.triggers')
    .set({ due_at })
    .where('workflow', '=', workflow)
    .where('key', '=', key)
    .execute();
}

/** The id of any unfinished run of the workflow. Others who ask about the same workflow wait until the transaction ends. */
export async function findUnfinishedRun(
  db: Db,
  workflow: string,
): Promise<{ id: string; is_backfilled: boolean } | undefined> {
  await sql`select pg_advisory_xact_lock(hashtext('stepwell.overlaps'), hashtext(${workflow}))`.execute(db);
  const unfinished = db.selectFrom('stepwell.runs').select(['id', IS_BACKFILLED]).where('finished_at', 'is', null);
  return unfinished.where('workflow', '=', workflow).limit(1).executeTakeFirst();
}
