import { stripVTControlCharacters } from 'node:util';
import { formatCount, shorten } from '@stepwell/expressions';
import type { LOG_MODES } from '@stepwell/language';
import type { ActionContext, LogLevel } from '../action.ts';
import { MaskingStream } from '../secrets/stream.ts';
import { Lines } from './lines.ts';

export type LogMode = (typeof LOG_MODES)[number];

const PIECE_LENGTH = 65_536;
const SUMMARY_LENGTH = 2000;
const QUIET_MS = 300;

function levelOf(line: string): LogLevel {
  if (/(?<!\b(?:0|no) )\b(error|fatal|panic|failed|failure|exception|traceback)\b/i.test(line)) return 'error';
  return /\bwarn(ing)?\b/i.test(line) ? 'warn' : 'info';
}

/** Turns one of a command's streams into log lines. Secrets are masked first, so that no cut can split one. */
export class StreamLog {
  /** The last line that said anything, for an error's message. Empty where the step is silent. */
  lastLine = '';
  readonly #masking: MaskingStream;
  readonly #lines = new Lines(PIECE_LENGTH, (piece, where) => this.#take(piece, where));
  readonly #quiet: NodeJS.Timeout;
  /** The latest drawing of a progress bar whose line is longer than one piece. */
  #drawing = '';
  #previous: { piece: string; level: LogLevel; repeats: number } | undefined;

  constructor(
    private readonly mode: LogMode,
    private readonly context: ActionContext,
  ) {
    this.#masking = new MaskingStream(context.secrets.masker);
    this.#quiet = setTimeout(() => this.#lines.push(this.#masking.pause()), QUIET_MS);
  }

  push(text: string): void {
    if (this.mode === 'silent') return;
    this.#lines.push(this.#masking.push(text));
    this.#quiet.refresh();
  }

  end(): void {
    clearTimeout(this.#quiet);
    this.#lines.push(this.#masking.end());
    this.#lines.end();
    this.#countRepeats();
  }

  #take(piece: string, { isFirst, isLast }: { isFirst: boolean; isLast: boolean }): void {
    if (this.mode === 'verbose') {
      if (piece.trim() !== '') this.lastLine = piece;
      this.context.log(piece, levelOf(piece));
    } else if (isFirst && piece === this.#previous?.piece) this.#previous.repeats += 1;
    else if (!isLast && piece.includes('\r')) this.#drawing = piece.slice(piece.lastIndexOf('\r'));
    else if (isFirst || this.#drawing !== '') {
      this.#summarise(this.#drawing + piece);
      this.#drawing = '';
    }
  }

  #summarise(piece: string): void {
    // A progress bar redraws its line after each carriage return, and only the last drawing counts.
    const drawn = stripVTControlCharacters(piece).trimEnd();
    const line = drawn.slice(drawn.lastIndexOf('\r') + 1);
    if (line === '') return;
    this.#countRepeats();
    this.lastLine = line;
    const shown =
      line.length > SUMMARY_LENGTH ? `${shorten(line, SUMMARY_LENGTH)} (the rest of the line is cut)` : line;
    this.#previous = { piece, level: levelOf(shown), repeats: 0 };
    this.context.log(shown, this.#previous.level);
  }

  #countRepeats(): void {
    const { repeats = 0, level } = this.#previous ?? {};
    if (repeats > 0)
      this.context.log(`(repeated ${formatCount(repeats)} more ${repeats === 1 ? 'time' : 'times'})`, level);
    this.#previous = undefined;
  }
}
