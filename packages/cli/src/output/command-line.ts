// Commands for the user to type next. Each can be pasted as it is printed, and reaches the same data as this one.
import { parseArgs } from 'node:util';

const PLACES = ['workspace', 'data-dir'];

/** `npx` puts the command on the PATH of its own process only, and names it in this variable. */
export const PROGRAM = /^['"]?stepwell(['" ]|$)/.test(process.env.npm_lifecycle_script ?? '')
  ? 'npx stepwell'
  : 'stepwell';

const quote = (word: string): string => (/^[\w.,:@/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Parts a command line into the options of these names, with their values, and all other words. */
function takeOptions(args: string[], names: readonly string[]): { taken: string[]; left: string[] } {
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' as const }]));
  const places = parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token) => {
    if (token.kind !== 'option' || !names.includes(token.name)) return [];
    return token.inlineValue ? token.index : [token.index, token.index + 1];
  });
  return { taken: args.filter((_, at) => places.includes(at)), left: args.filter((_, at) => !places.includes(at)) };
}

const typed = (): string[] => process.argv.slice(2);

function lineOf(words: readonly string[], options: readonly string[]): string {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return [PROGRAM, ...words.toSpliced(end, 0, ...options).map(quote)].join(' ');
}

/** `name` is a command, or a command and its subcommand. */
export function commandFor(name: string, args: string | readonly string[] = [], ...options: string[]): string {
  const operands = [args].flat();
  const guard = operands.some((operand) => operand.startsWith('-')) ? ['--'] : [];
  return lineOf([...name.split(' '), ...guard, ...operands], [...options, ...takeOptions(typed(), PLACES).taken]);
}

export function helpFor(names: readonly string[]): string {
  return lineOf(names, ['--help']);
}

export interface Change {
  /** Names of options that take a value. */
  readonly without?: readonly string[];
  /** Options that take none, as they are typed. */
  readonly dropping?: readonly string[];
  readonly adding?: readonly string[];
  readonly replacing?: readonly [typed: string, meant: string];
}

/** This command again. Undefined where it has inputs, which may be secret; `without` and `adding` can replace them. */
export function again({ without = [], dropping = [], adding = [], replacing }: Change = {}): string | undefined {
  const left = takeOptions(typed(), without).left.filter((word) => !dropping.includes(word));
  if (takeOptions(left, ['input', 'inputs']).taken.length > 0) return undefined;
  // The first word is the command's name, which an argument may equal.
  const at = replacing ? left.indexOf(replacing[0], 1) : -1;
  return lineOf(replacing && at >= 0 ? left.with(at, replacing[1]) : left, adding);
}
