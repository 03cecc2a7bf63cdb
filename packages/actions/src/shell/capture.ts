import { checkLimit, type Limits, nameLimit, tryParseJson, type Value, ValueError } from '@stepwell/expressions';
import type { Masker } from '../secrets/masker.ts';
import { MaskingStream } from '../secrets/stream.ts';
import { Lines } from './lines.ts';

const TAIL_CHARACTERS = 2000;

/** Keeps all of a command's stdout, as long as it fits in a result. */
export class WholeText {
  #pieces: string[] = [];
  #bytes = 0;

  constructor(private readonly limits: Limits) {}

  push(text: string): void {
    this.#bytes += Buffer.byteLength(text);
    if (this.#bytes <= this.limits.valueBytes) this.#pieces.push(text);
    else this.#pieces = [];
  }

  read(): string {
    checkLimit(this.limits, 'valueBytes', this.#bytes, "the command's stdout, which the file reads,");
    return this.#pieces.join('');
  }
}

/** Keeps the end of a stream. Secrets are masked first, so that the cut cannot split one. */
export class Tail {
  readonly #masking: MaskingStream;
  #text = '';

  constructor(masker: Masker) {
    this.#masking = new MaskingStream(masker);
  }

  push(text: string): void {
    // A character takes up to two code units.
    this.#text = (this.#text + this.#masking.push(text)).slice(-2 * TAIL_CHARACTERS);
  }

  read(): string {
    return Array.from(this.#text + this.#masking.end())
      .slice(-TAIL_CHARACTERS)
      .join('');
  }
}

/** Finds a command's output: its last line if that is JSON, and otherwise the last one that is a JSON object or array. */
export class JsonLine {
  readonly #lines: Lines;
  #last = '';
  #structured: Value | undefined;
  #isTooLong = false;

  constructor(private readonly limits: Limits) {
    this.#lines = new Lines(limits.valueBytes, (piece, { isFirst, isLast }) => isFirst && this.#take(piece, isLast));
  }

  push(text: string): void {
    this.#lines.push(text);
  }

  read(): Value {
    this.#lines.end();
    if (this.#isTooLong)
      throw new ValueError(`the command's line of JSON is over ${nameLimit(this.limits, 'valueBytes')}`, 'limit');
    return tryParseJson(this.#last) ?? this.#structured ?? null;
  }

  #take(line: string, isWhole: boolean): void {
    if (line.trim() === '') return;
    this.#last = isWhole ? line : '';
    if (!isWhole) this.#isTooLong ||= /^(\{\s*"|\[\s*["{[])/.test(line);
    // An indented line is part of some larger JSON.
    const value = isWhole && /^[{[]/.test(line) && /[}\]]$/.test(line.trimEnd()) ? tryParseJson(line) : undefined;
    if (value === undefined) return;
    this.#structured = value;
    this.#isTooLong = false;
  }
}
