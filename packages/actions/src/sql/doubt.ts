// Whether a statement that has failed may have had an effect all the same.
import type pg from 'pg';
import type { Execution } from './execution.ts';

const ANSWER_MS = 5000;

const COMMENTS = /--.*|\/\*[\s\S]*?\*\//g;
/** CALL and DO can commit as they go. What is left of a nested comment may hide either. */
const RUNS_CODE = /^[\s;]*(call|do)\b|\*\//i;

/** Whether the text, or the source of a procedure that it leads to by name, has the word COMMIT. Compiled code might. */
const REACHES_COMMIT = `
  with recursive reached(source) as (
    select $1::text collate "C"
    union
    select case when lanname in ('c', 'internal') then 'commit' else prosrc end
    from reached, pg_catalog.pg_proc join pg_catalog.pg_language on pg_language.oid = prolang
    where prokind = 'p' and strpos(lower(source), lower(proname)) > 0)
  select from reached where source ~* '(\\m|_)commit\\M' limit 1`;

/** Carries the error of such a statement as its `cause`. */
export class InDoubt extends Error {
  constructor(cause: unknown) {
    super('the statement may have committed', { cause });
  }
}

export async function mayHaveCommitted(client: pg.PoolClient, sql: string, execution: Execution): Promise<boolean> {
  const mayCommitInside = RUNS_CODE.test(sql.replace(COMMENTS, ' '));
  if (!execution.refusal) return mayCommitInside || execution.isCommitting;
  // An error that ends the session can come after the commit. One that the session outlives has rolled back.
  // The question also waits for that rollback: a pooler closes its connection to the server if ours ends before it.
  const question = mayCommitInside ? { text: REACHES_COMMIT, values: [sql] } : { text: 'select where false' };
  const config = { ...question, query_timeout: ANSWER_MS };
  return client.query(config).then(
    ({ rows }) => rows.length > 0,
    () => mayCommitInside || execution.isCommitting,
  );
}
