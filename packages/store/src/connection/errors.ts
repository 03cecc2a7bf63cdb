import pg from 'pg';

/** The database cannot be used, for a reason that the message gives in one sentence. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
}

export const DISK_FULL = '53100';
const [READ_ONLY, DEADLOCK, LOCK_TIMEOUT] = ['25006', '40P01', '55P03'];

/** The statement was not at fault: the same one can work once the database is back. */
export class DatabaseUnavailable extends StoreError {
  get isFull(): boolean {
    return codeOf(this.cause) === DISK_FULL;
  }

  /** What anyone may be told. It names no server. */
  get summary(): string {
    if (codeOf(this.cause) === READ_ONLY) return 'The database is read-only.';
    return this.isFull ? "The database's disk is full." : 'The database is away.';
  }
}

/** A newer Stepwell has migrated the database, so this process can never use it again. */
export class Superseded extends DatabaseUnavailable {
  override get summary(): string {
    return this.message;
  }
}

/**
 * The SQLSTATEs, whole or as classes, that pass by themselves or that an operator mends for all statements at once.
 * Any other is the fault of its statement, which would fail again.
 */
const TEMPORARY = [
  ...['08', '26000', '57', '25P03', '25P04'], // The connection was lost, reset or ended.
  ...['40', LOCK_TIMEOUT, '55006', '72000'], // Another transaction was in the way.
  ...['53', '58', 'F0', READ_ONLY], // The server lacks room, or cannot write.
  ...['28', '3D000', '3F000', '42501', '42P01'], // The role or the tables are being set up or restored.
];

const PRIVATE_AUTHORITY = 'its certificate is from an unknown authority, whose file ?sslrootcert= in the URL can name';

const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was reset',
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'its name could not be looked up',
  ETIMEDOUT: 'it did not answer',
  DEPTH_ZERO_SELF_SIGNED_CERT: PRIVATE_AUTHORITY,
  SELF_SIGNED_CERT_IN_CHAIN: PRIVATE_AUTHORITY,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: PRIVATE_AUTHORITY,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: PRIVATE_AUTHORITY,
};

const codeOf = (error: unknown): string => (error instanceof Error && 'code' in error ? String(error.code) : '');
const isFromServer = (error: Error): boolean => error instanceof pg.DatabaseError || 'severity' in error;

/** Another run has the id of one that was to be stored, or two batches each wait for an id of the other's. */
export function isTakenRunId(error: unknown): boolean {
  const cause = error instanceof DatabaseUnavailable ? error.cause : error;
  return cause instanceof pg.DatabaseError && (cause.constraint === 'runs_id_key' || cause.code === DEADLOCK);
}

export const isLockTimeout = (error: unknown): boolean =>
  error instanceof DatabaseUnavailable && codeOf(error.cause) === LOCK_TIMEOUT;

/** Sorts the error of a statement into its own fault, which is left as it is, and the database's. */
export function classify(error: unknown, where: string): unknown {
  // The driver throws these for a value that it cannot send.
  if (!(error instanceof Error) || error instanceof TypeError || error instanceof RangeError) return error;
  const isOwnFault = isFromServer(error) && !TEMPORARY.some((start) => codeOf(error).startsWith(start));
  return isOwnFault ? error : unavailable(error, where);
}

/** No statement is at fault for an error while connecting. */
export function unavailable(error: Error, where: string): StoreError {
  if (error instanceof StoreError) return error;
  if (isFromServer(error))
    return new DatabaseUnavailable(`Cannot use the database at ${where}: ${error.message}.`, { cause: error });
  const reason = REASONS[codeOf(error)] ?? error.message.replace(/^./, (first) => first.toLowerCase());
  return new DatabaseUnavailable(`Cannot reach the database at ${where}: ${reason}.`, { cause: error });
}
