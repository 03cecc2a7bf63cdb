import os from 'node:os';
import { sql } from 'kysely';
import type { Db, ProcessRow, Role } from '../tables/index.ts';

const before = (ms: number) => sql<Date>`now() - ${ms} * interval '1ms'`;

export async function registerProcess(db: Db, id: string, role: Role, queues: string[]): Promise<void> {
  await db
    .insertInto('stepwell.processes')
    .values({ id, role, queues, host: os.hostname(), pid: process.pid })
    .execute();
}

/** A file of code that a worker cannot load. */
export interface FileFault {
  readonly file: string;
  readonly report: string;
}

/** False where the process has been taken for dead, and its claims with it. */
export async function renewProcess(db: Db, id: string, faults: readonly FileFault[]): Promise<boolean> {
  const changes = { heartbeat_at: sql<Date>`now()`, faults: faults.length > 0 ? JSON.stringify(faults) : null };
  const renewed = db.updateTable('stepwell.processes').set(changes).where('id', '=', id);
  return (await renewed.returning('id').execute()).length > 0;
}

/** Those of the live workers. */
export async function listCodeFaults(db: Db, silentMs: number): Promise<(FileFault & { host: string })[]> {
  const live = db
    .selectFrom('stepwell.processes')
    .select(['host', 'faults'])
    .where('heartbeat_at', '>=', before(silentMs));
  const rows = await live.where('faults', 'is not', null).orderBy('host').execute();
  return rows.flatMap(({ host, faults }) =>
    (JSON.parse(faults ?? '[]') as FileFault[]).map((one) => ({ ...one, host })),
  );
}

export async function removeProcess(db: Db, id: string): Promise<void> {
  await db.deleteFrom('stepwell.processes').where('id', '=', id).execute();
}

export async function removeAllProcesses(db: Db): Promise<void> {
  await db.deleteFrom('stepwell.processes').execute();
}

/** Nobody can have been silent for longer than Postgres has been up to listen. */
export async function removeSilentProcesses(
  db: Db,
  silentMs: number,
): Promise<Pick<ProcessRow, 'id' | 'role' | 'host' | 'pid'>[]> {
  const silent = db
    .selectFrom('stepwell.processes')
    .select('id')
    .where(sql`greatest(heartbeat_at, pg_postmaster_start_time())`, '<', before(silentMs))
    .forUpdate()
    .skipLocked();
  return db
    .deleteFrom('stepwell.processes')
    .where('id', 'in', silent)
    .returning(['id', 'role', 'host', 'pid'])
    .execute();
}

/** Longest-running first. */
export async function listLiveProcesses(
  db: Db,
  silentMs: number,
): Promise<{ id: string; role: Role; queues: string[] }[]> {
  const live = db
    .selectFrom('stepwell.processes')
    .select(['id', 'role', 'queues'])
    .where('heartbeat_at', '>=', before(silentMs));
  return live.orderBy('started_at').orderBy('id').execute();
}

export type ProcessLoad = ProcessRow & { running: number };

/** The live processes, each with how many tasks it holds. */
export async function listProcessLoads(db: Db, silentMs: number): Promise<ProcessLoad[]> {
  const { rows } = await sql<ProcessLoad>`
    select process.*, coalesce(running, 0) as running from stepwell.processes as process
    left join (select worker, count(*) as running from stepwell.tasks where state = 'running' group by worker) as held
      on worker = id
    where heartbeat_at >= ${before(silentMs)} order by started_at, id`.execute(db);
  return rows;
}
