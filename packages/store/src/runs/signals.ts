import { sql } from 'kysely';
import { COUNT } from '../sql/conditions.ts';
import type { Db, Json } from '../tables/index.ts';

export async function keepSignal(db: Db, run: string, name: string, payload: Json, start?: Json): Promise<void> {
  await db.insertInto('stepwell.signals').values({ run, name, payload, start }).execute();
}

export async function keepStartingSignal(db: Db, run: string, name: string, payload: Json): Promise<void> {
  await db.insertInto('stepwell.signals').values({ run, name, payload, has_started: true }).execute();
}

/** The signals that are stored and that no step has read, by name. */
export async function countSignals(db: Db, run: string): Promise<{ name: string; count: number }[]> {
  const signals = db.selectFrom('stepwell.signals').select(['name', COUNT]).where('run', '=', run);
  return signals
    .groupBy('name')
    .orderBy(({ fn }) => fn.min('arrival'))
    .execute();
}

/** Uses up the oldest signal of this name that came before anything waited for it. */
export async function takeSignal(db: Db, run: string, name: string): Promise<Json | undefined> {
  const { rows } = await sql<{ payload: Json }>`
    delete from stepwell.signals where (run, name, arrival) = (
      select run, name, arrival from stepwell.signals where (run, name) = (${run}, ${name}) order by arrival limit 1
    ) returning payload`.execute(db);
  return rows[0]?.payload;
}

export function listKeptSignals(db: Db, run: string): Promise<{ name: string; payload: Json }[]> {
  return db.selectFrom('stepwell.signals').select(['name', 'payload']).where('run', '=', run).execute();
}
