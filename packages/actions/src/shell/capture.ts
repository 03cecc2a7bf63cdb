import { isUtf8 } from 'node:buffer';
import {
  checkLimit,
  type Limits,
  nameLimit,
  TooManyContainers,
  tryParseJson,
  type Value,
  ValueError,
} from '@stepwell/expressions';
import { type ActionError, permanentError } from '../errors.ts';
import type { PendingFiles } from '../files/files.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { MaskingStream } from '../secrets/stream.ts';
import { Spool } from '../spool.ts';
import { Lines } from './lines.ts';

const TAIL_CHARACTERS = 2000;

/** Keeps all of a command's stdout, as long as it fits in a result. */
export class WholeOutput {
  readonly #spool = new Spool();
  #bytes = 0;

  constructor(private readonly limits: Limits) {}

  push(bytes: Buffer): void {
    this.#bytes += bytes.length;
    if (this.#bytes <= this.limits.valueBytes) this.#spool.add(bytes);
  }

  /** It is a file unless it is UTF-8. */
  read(files: PendingFiles): Value {
    checkLimit(this.limits, 'valueBytes', this.#bytes, "the command's stdout, which the file reads,");
    const bytes = this.#spool.read();
    return isUtf8(bytes) ? bytes.toString() : files.add(bytes, { name: 'stdout' });
  }

  close(): void {
    this.#spool.close();
  }
}

export function notUtf8(subject: string): ActionError {
  const message = `${subject} is not UTF-8 text; have the command convert it, as with iconv`;
  return permanentError('invalid_text', message);
}

/** Keeps the end of a stream. Secrets are masked first, so that the cut cannot split one. */
export class Tail {
  readonly #masking: MaskingStream;
  #text = '';

  constructor(private readonly secrets: Secrets) {
    this.#masking = new MaskingStream(secrets.masker);
  }

  push(text: string): void {
    // A character takes up to two code units.
    this.#text = (this.#text + this.#masking.push(text)).slice(-2 * TAIL_CHARACTERS);
  }

  read(): string {
    if (this.#masking.hasMasked) this.secrets.results.tell();
    return Array.from(this.#text + this.#masking.end())
      .slice(-TAIL_CHARACTERS)
      .join('');
  }
}

/** A line with too many lists and maps counts, so that it fails the step if it proves to be the output. */
function isJson(line: string): boolean {
  try {
    return tryParseJson(line) !== undefined;
  } catch (error) {
    if (error instanceof TooManyContainers) return true;
    throw error;
  }
}

/** Finds a command's output: its last line if that is JSON, and otherwise the last one that is a JSON object or array. */
export class JsonLine {
  readonly #lines: Lines;
  #last = Buffer.alloc(0);
  #structured: Buffer | undefined;
  #isTooLong = false;

  constructor(private readonly limits: Limits) {
    this.#lines = new Lines(limits.valueBytes, (piece, { isFirst, isLast }) => isFirst && this.#take(piece, isLast));
  }

  /** Lines are cut with one character for each byte, so that each can be judged by its own bytes. */
  push(bytes: Buffer): void {
    this.#lines.push(bytes.toString('latin1'));
  }

  read(): Value {
    this.#lines.end();
    if (this.#isTooLong)
      throw new ValueError(`the command's line of JSON is over ${nameLimit(this.limits, 'valueBytes')}`, 'limit');
    for (const line of [this.#last, this.#structured]) {
      const value = line && tryParseJson(line.toString());
      if (line && value !== undefined && !isUtf8(line)) throw notUtf8("the command's line of JSON");
      if (value !== undefined && value !== null) return value;
    }
    return null;
  }

  #take(piece: string, isWhole: boolean): void {
    const bytes = Buffer.from(piece, 'latin1');
    const line = bytes.toString();
    if (line.trim() === '') return;
    this.#last = isWhole ? bytes : Buffer.alloc(0);
    if (!isWhole) this.#isTooLong ||= /^(\{\s*"|\[\s*["{[])/.test(line);
    // An indented line is part of some larger JSON.
    if (!(isWhole && /^[{[]/.test(line) && /[}\]]$/.test(line.trimEnd()) && isJson(line))) return;
    this.#structured = bytes;
    this.#isTooLong = false;
  }
}
