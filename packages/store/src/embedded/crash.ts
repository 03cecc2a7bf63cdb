import { StoreError } from '../connection/errors.ts';

/** The first line of a report with which Postgres gives up. */
const LAST_WORDS = /^[^"]*\b(?:PANIC|FATAL): +(.*)/;
const NO_SPACE = /no space left|quota exceeded|ENOSPC|EDQUOT/i;

/** Explains why an embedded Postgres has failed. PGlite itself says only "Aborted()", so the reason comes from the log. */
export class CrashReport {
  #reason: string | undefined;

  constructor(private readonly folder: string) {}

  readLog(line: string): void {
    this.#reason = LAST_WORDS.exec(line)?.[1] ?? this.#reason;
  }

  /** For an error that Postgres outlives. It is the same each time, so that a log can leave out repeats. */
  describeFullDisk(): string {
    return `The database in ${this.folder} cannot store more, because its disk is full. It goes on once there is space.`;
  }

  /** `what` completes "The database …". */
  toError(what: string, cause: unknown): StoreError {
    const reason = this.#reason ?? (cause as Error | undefined)?.message ?? String(cause);
    const message = NO_SPACE.test(reason)
      ? `The database in ${this.folder} ${what}, because its disk is full (${reason}). Free some space there. Nothing that was accepted is lost.`
      : `The database in ${this.folder} ${what} (${reason}).`;
    return new StoreError(message, { cause });
  }
}
