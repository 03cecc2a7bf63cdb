import { styleText } from 'node:util';

export type Style = Parameters<typeof styleText>[0];

const writeResult = process.stdout.write.bind(process.stdout);
const writeMessage = process.stderr.write.bind(process.stderr);

export const isLive = process.stderr.isTTY === true && process.env.TERM !== 'dumb';

/** Users' text stays text: a control character is shown, and never reaches the terminal. */
export function printable(text: string): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, escaped);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR = /(\x1b\[[\d;]*m)/g;

export function withoutColours(text: string): string {
  return text.replace(COLOUR, '');
}

/** Where stdout has colours a log line keeps its own, which can do no harm once they are reset. */
export function printableLog(line: string): string {
  if (!hasColours(process.stdout)) return printable(withoutColours(line));
  const parts = line.split(COLOUR).map((part, index) => (index % 2 === 1 ? part : printable(part)));
  return parts.join('') + (parts.length > 1 ? '\x1b[0m' : '');
}

/** Only a terminal has them, and `hasColors` knows of NO_COLOR. */
export function hasColours(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  return hasColours(stream) ? styleText(style, text, { validateStream: false }) : text;
}

/** Writes part of the command's result. Nothing else goes to stdout. */
export function print(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => writeResult(text, () => resolve()));
}

/** Sends what users' actions print to stderr, through the filter that `filterTo` makes. */
export function divertOutput(filterTo: (write: (text: string) => void) => (text: string) => void): void {
  const filter = filterTo((text) => {
    if (text === '') return;
    setStatus([]);
    writeMessage(text);
  });
  process.stdout.write = process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    filter(Buffer.from(chunk).toString());
    const done = rest.find((one) => typeof one === 'function');
    return done ? writeMessage('', done as () => void) : true;
  };
}

let status: readonly string[] = [];

/** On a terminal, keeps these lines below all others. */
export function setStatus(lines: readonly string[]): void {
  if (!isLive || lines.length + status.length === 0) return;
  const erase = status.length > 0 ? `\x1b[${status.length}F\x1b[J` : '';
  status = lines;
  // With wrapping off, each line takes exactly one row, however narrow the window.
  writeMessage(`${erase}\x1b[?7l${lines.map((line) => `${line}\n`).join('')}\x1b[?7h`);
}

/** Tells the user something that is not the result. `mark` is the program's own, and may be coloured. */
export function say(text: string, mark = ''): void {
  const kept = status;
  setStatus([]);
  writeMessage(`${mark && `${mark} `}${printable(text)}\n`);
  setStatus(kept);
}
