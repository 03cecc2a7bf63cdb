import { styleText } from 'node:util';

export type Style = Parameters<typeof styleText>[0];

const writeResult = process.stdout.write.bind(process.stdout);

export const isLive = process.stderr.isTTY === true && process.env.TERM !== 'dumb';

/** Users' text stays text: a control character is shown, and never reaches the terminal. */
export function printable(text: string): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, escaped);
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Writes part of the command's result. Nothing else goes to stdout. */
export function print(text: string): Promise<void> {
  return new Promise((resolve) => writeResult(text, () => resolve()));
}

/** Sends what users' actions print to stderr. */
export function reserveStdout(): void {
  process.stdout.write = ((...args: Parameters<typeof process.stderr.write>): boolean => {
    setStatus([]);
    return process.stderr.write(...args);
  }) as typeof process.stdout.write;
}

let status: readonly string[] = [];

/** On a terminal, keeps these lines below all others. */
export function setStatus(lines: readonly string[]): void {
  if (!isLive || lines.length + status.length === 0) return;
  const erase = status.length > 0 ? `\x1b[${status.length}F\x1b[J` : '';
  status = lines;
  // With wrapping off, each line takes exactly one row, however narrow the window.
  process.stderr.write(`${erase}\x1b[?7l${lines.map((line) => `${line}\n`).join('')}\x1b[?7h`);
}

/** Tells the user something that is not the result. `mark` is the program's own, and may be coloured. */
export function say(text: string, mark = ''): void {
  const kept = status;
  setStatus([]);
  process.stderr.write(`${mark && `${mark} `}${printable(text)}\n`);
  setStatus(kept);
}
