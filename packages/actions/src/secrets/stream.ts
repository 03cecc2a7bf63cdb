import { hide, type Masker } from './masker.ts';

/** A finished line is not held back for a match this short, such as the `postgres` of a URL. */
const CHANCE_LENGTH = 24;
/** Room for interruptions inside a secret. It bounds what is held where a program prints nothing else. */
const SLACK = 65_536;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const UNFINISHED_CODE = /\x1b(\[[\d;]{0,32})?$/;

/** Masks text that comes in pieces, by holding back whatever could be the start of a secret. */
export class MaskingStream {
  hasMasked = false;
  #buffer = '';
  /** The buffer up to here has been passed on, and is kept only to recognise what follows it. */
  #passed = 0;
  #openLength = 0;

  constructor(readonly masker: Masker) {}

  push(piece: string): string {
    if (this.masker.longestForm === 0) return piece;
    this.#buffer += piece;
    const codeLength = UNFINISHED_CODE.exec(this.#buffer.slice(-40))?.[0].length ?? 0;
    const { ranges, open } = this.masker.find(this.#buffer.slice(0, this.#buffer.length - codeLength));
    this.hasMasked ||= ranges.length > 0;
    const keepFrom = Math.max(open.at, this.#buffer.length - this.masker.longestForm - SLACK);
    const text = hide(this.#buffer, this.#passed, keepFrom, ranges);
    const lastMasked = ranges.findLast(([start]) => start < keepFrom)?.[1] ?? 0;
    this.#passed = Math.max(this.#passed, lastMasked, keepFrom) - keepFrom;
    this.#buffer = this.#buffer.slice(keepFrom);
    this.#openLength = open.length;
    return text;
  }

  /** For when the program has gone quiet. */
  pause(): string {
    return this.#openLength < CHANCE_LENGTH && this.#buffer.endsWith('\n') ? this.end() : '';
  }

  end(): string {
    const text = hide(this.#buffer, this.#passed, this.#buffer.length, this.masker.find(this.#buffer).ranges);
    this.#passed = this.#buffer.length;
    return text;
  }
}
