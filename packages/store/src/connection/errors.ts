import pg from 'pg';

/** The database cannot be used, for a reason that the message gives in one sentence. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
}

/** The statement was not at fault: the same one can work once the database is back. */
export class DatabaseUnavailable extends StoreError {}

/** SQLSTATE classes for data that is refused, a broken constraint, and a row past one of Postgres's own limits. */
const FAULT_OF_THE_ROWS = /^(22|23|54)/;

const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was reset',
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'its name could not be looked up',
  ETIMEDOUT: 'it did not answer',
};

const DEADLOCK = '40P01';

/** Another run has the id of one that was to be stored, or two batches each wait for an id of the other's. */
export function isTakenRunId(error: unknown): boolean {
  const cause = error instanceof DatabaseUnavailable ? error.cause : error;
  return cause instanceof pg.DatabaseError && (cause.constraint === 'runs_id_key' || cause.code === DEADLOCK);
}

/** Sorts an error of the driver into the rows' fault, which is left as it is, and the database's. */
export function classify(error: unknown, where: string): unknown {
  if (!(error instanceof Error)) return error;
  const code = 'code' in error ? String(error.code) : '';
  if (error instanceof pg.DatabaseError || 'severity' in error) {
    if (FAULT_OF_THE_ROWS.test(code)) return error;
    return new DatabaseUnavailable(`Cannot use the database at ${where}: ${error.message}.`, { cause: error });
  }
  const reason = REASONS[code] ?? error.message.replace(/^./, (first) => first.toLowerCase());
  return new DatabaseUnavailable(`Cannot reach the database at ${where}: ${reason}.`, { cause: error });
}
