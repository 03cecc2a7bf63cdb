import type { AuditAction } from '@stepwell/contract/vocabulary';
import { sql } from 'kysely';
import { allOf, matching, withinPattern } from '../sql/conditions.ts';
import type { AuditRow, Db } from '../tables/index.ts';

/** More might not fit in its index. */
const MAX_SUBJECT_LENGTH = 500;

export interface NewAudit extends Pick<AuditRow, 'actor' | 'subject'> {
  readonly action: AuditAction;
  readonly workflow?: string;
  readonly details?: object;
}

/** Call it in the transaction that makes the change. Starts and decisions on runs are recorded by Postgres itself. */
export async function recordAudit(db: Db, { details = {}, ...entry }: NewAudit): Promise<void> {
  await db
    .insertInto('stepwell.audit')
    .values({
      ...entry,
      subject: entry.subject.slice(0, MAX_SUBJECT_LENGTH).toWellFormed(),
      details: JSON.stringify(details),
    })
    .execute();
}

/** Gives details to the entry of the decision that this transaction has just recorded. */
export async function describeDecision(db: Db, details: object): Promise<void> {
  await sql`
    update stepwell.audit set details = ${JSON.stringify(details)}
    where id = (select currval('stepwell.audit_id_seq'))`.execute(db);
}

export interface AuditFilter extends Partial<Record<'actor' | 'action' | 'workflow' | 'subject', string>> {
  readonly since?: Date;
  readonly before?: Date;
  /** The pattern of the only workflows whose entries are given. */
  readonly within?: string;
  /** Of the entries that belong to no workflow, gives only this actor's. */
  readonly reader?: string;
}

/** Newest first. `after` is the id of the last entry of the page before. */
export function listAudit(db: Db, filter: AuditFilter, limit: number, after?: number): Promise<AuditRow[]> {
  const { since, before, within, reader, ...equal } = filter;
  const condition = allOf([
    matching(equal),
    reader !== undefined && sql`case when workflow is null then actor = ${reader} else ${withinPattern(within)} end`,
    since && sql`at >= ${since}`,
    before && sql`at < ${before}`,
    after !== undefined && sql`(at, id) < (select at, id from stepwell.audit where id = ${after})`,
  ]);
  const entries = db.selectFrom('stepwell.audit').selectAll().where(condition);
  return entries.orderBy('at', 'desc').orderBy('id', 'desc').limit(limit).execute();
}
