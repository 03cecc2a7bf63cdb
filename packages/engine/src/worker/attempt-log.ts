import type { LogLevel } from '@stepwell/actions';
import { type Limits, nameLimit, withoutTags } from '@stepwell/expressions';
import type { LogLine } from '../checkpoint/inputs.ts';

const FLUSH_MS = 500;
/** Charged for each line beside its text, so that empty lines reach the limit too. */
const LINE_BYTES = 32;

/** Collects one attempt's log lines, and passes them on while it still runs. */
export class AttemptLog {
  #lines: LogLine[] = [];
  #bytesLeft: number;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    private readonly limits: Limits,
    private readonly store: (lines: LogLine[]) => void,
  ) {
    this.#bytesLeft = limits.logBytes;
  }

  add(line: string, level: LogLevel = 'info'): void {
    if (this.#isClosed) return;
    const [at, text] = [new Date(), withoutTags(line)];
    const bytes = Buffer.byteLength(text);
    if (bytes <= this.#bytesLeft) this.#lines.push({ at, level, message: text });
    else {
      // `encodeInto` stops before a character that does not fit whole.
      const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(this.#bytesLeft, 0)));
      if (read > 0) this.#lines.push({ at, level, message: text.slice(0, read) });
      this.#lines.push({
        at,
        level: 'warn',
        message: `the rest is dropped: this is past ${nameLimit(this.limits, 'logBytes')}`,
      });
      this.#isClosed = true;
    }
    this.#bytesLeft -= bytes + LINE_BYTES;
    this.#timer ??= setTimeout(() => this.store(this.#take()), FLUSH_MS);
  }

  /** Gives the lines that have not been passed on. Later ones are dropped. */
  close(): LogLine[] {
    this.#isClosed = true;
    return this.#take();
  }

  #take(): LogLine[] {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#lines.splice(0);
  }
}
