import type { AuditRow, Db } from '../tables/index.ts';

export type NewAudit = Pick<AuditRow, 'actor' | 'action' | 'subject'> & { workflow?: string; details?: object };

/** Call it in the transaction that makes the change. Starts and decisions on runs are recorded by Postgres itself. */
export async function recordAudit(db: Db, { details = {}, ...entry }: NewAudit): Promise<void> {
  await db
    .insertInto('stepwell.audit')
    .values({ ...entry, details: JSON.stringify(details) })
    .execute();
}
