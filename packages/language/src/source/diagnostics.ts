import { shorten } from '@stepwell/expressions';
import type { Position } from './position.ts';

export interface Diagnostic extends Position {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly hint?: string;
}

/** Collects what is wrong with one file, by offset into its text. */
export class Diagnostics {
  readonly #found = new Map<string, Diagnostic>();
  readonly #lineStarts = [0];

  /** With every kind of line end as `\n`. */
  readonly text: string;

  /** The file is of a style whose own system ignores unknown keys, and reads YAML 1.1's `yes` and `no`. */
  isLenient = false;

  constructor(text: string) {
    this.text = text.replace(/\r\n?/g, '\n');
    for (const { index } of this.text.matchAll(/\n/g)) this.#lineStarts.push(index + 1);
  }

  position(offset: number): Position {
    let [low, high] = [0, this.#lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.#lineStarts[low] ?? 0) + 1 };
  }

  lineText(line: number): string {
    return this.text.slice(this.#lineStarts[line - 1], this.#lineStarts[line]).trimEnd();
  }

  /** Gives undefined, so that a reader can report a fault and return in one statement. */
  error(offset: number, message: string, hint?: string): undefined {
    this.#add('error', offset, message, hint);
  }

  warn(offset: number, message: string, hint?: string): void {
    this.#add('warning', offset, message, hint);
  }

  get hasErrors(): boolean {
    return this.list().some(({ severity }) => severity === 'error');
  }

  list(): Diagnostic[] {
    return [...this.#found.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  }

  /** A fault inside an anchor is met once for each alias, and reported once. */
  #add(severity: Diagnostic['severity'], offset: number, message: string, hint?: string): void {
    const diagnostic = { severity, message: shorten(message, 500), ...this.position(offset) };
    this.#found.set(`${offset} ${message}`, hint ? { ...diagnostic, hint } : diagnostic);
  }
}

const CONTEXT = 70;

/** Each fault as `path:line:column: what is wrong`, with its line, a caret and a suggestion below. */
export function formatDiagnostics(file: string, text: string, diagnostics: readonly Diagnostic[]): string {
  const lines = text.split(/\r\n|\r|\n/);
  return diagnostics
    .map(({ severity, line, column, message, hint }) => {
      const start = Math.max(0, column - 1 - CONTEXT);
      const excerpt = (lines[line - 1] ?? '').slice(start, column + CONTEXT).replaceAll('\t', ' ');
      const gutter = ' '.repeat(String(line).length);
      const out = [`${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message}`];
      if (excerpt.trim()) out.push(`  ${line} | ${excerpt}`, `  ${gutter} | ${' '.repeat(column - 1 - start)}^`);
      if (hint) out.push(`  ${gutter} = ${hint}`);
      return out.join('\n');
    })
    .join('\n');
}
