import { RE2JS, RE2JSException } from 're2js';
import type { Work } from '../arrows/work.ts';
import { ValueError } from '../errors.ts';
import { checkListLength } from '../values/size.ts';
import { checkTextLength, shorten } from '../values/text.ts';
import { computing, described, type Environment, type PublicLibrary } from './define.ts';

/** RE2 does not backtrack, so no pattern can stall a worker. */
export function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new ValueError(`"${shorten(pattern, 80)}" is not an RE2 pattern: ${shorten(error.message, 200)}`);
  }
}

const KEPT_PATTERNS = 16;
/** More steps may take many seconds. */
const LONG_SEARCH = 100_000_000;

/** An arrow function compiles its patterns once. Each expression has its own, so that its cost depends on no other. */
const compiled = new WeakMap<Work, Map<string, RE2JS>>();

/** At worst, a search takes a step for each character and each instruction of the pattern. */
function prepare(text: string, pattern: string, environment: Environment): RE2JS {
  const { work } = environment;
  if (!work) {
    const regex = compilePattern(pattern);
    environment.pace?.(text.length * regex.programSize() > LONG_SEARCH);
    return regex;
  }
  const kept = compiled.get(work) ?? new Map<string, RE2JS>();
  compiled.set(work, kept);
  let regex = kept.get(pattern);
  if (!regex) {
    regex = compilePattern(pattern);
    // Classes of Unicode characters take far longer to compile than any others.
    work.spend(2000 + (/\\[px]|[^ -~]/i.test(pattern) ? 2000 : 200) * pattern.length + 40 * regex.programSize());
    if (kept.size === KEPT_PATTERNS) kept.clear();
    kept.set(pattern, regex);
  }
  work.spend(10 + (text.length * regex.programSize()) / 4);
  return regex;
}

function* matchesOf(text: string, pattern: string, environment: Environment): Generator<RegExpMatchArray> {
  const [regex, { work }] = [prepare(text, pattern, environment), environment];
  // A pattern such as `a*b|a` reads to the end of the text for each match.
  const rereads = /[|(]/.test(pattern) && /[*+{]/.test(pattern);
  for (const match of regex.matchAll(text)) {
    work?.spend(40 + (rereads ? text.length - (match.index ?? 0) : 0));
    environment.pace?.();
    yield match;
  }
}

function findAll(text: string, pattern: string, environment: Environment): string[] {
  const matches: string[] = [];
  for (const [match] of matchesOf(text, pattern, environment)) checkListLength(matches.push(match), environment.limits);
  return matches;
}

function replaceAll(text: string, pattern: string, replacement: string, environment: Environment): string {
  const { limits, work } = environment;
  let result = '';
  let end = 0;
  for (const match of matchesOf(text, pattern, environment)) {
    work?.spend(replacement.length);
    const start = match.index ?? end;
    result += text.slice(end, start);
    result += replacement.replace(/\$(\d|\$|&)/g, (whole, group: string) => {
      if (group === '$') return '$';
      const index = group === '&' ? 0 : Number(group);
      return index < match.length ? (match[index] ?? '') : whole;
    });
    checkTextLength(result.length, limits);
    end = start + match[0].length;
  }
  return result + text.slice(end);
}

export const PATTERN_FUNCTIONS: PublicLibrary = {
  'text.matchRegex': described(
    'text, pattern',
    'Whether an RE2 pattern matches anywhere',
    computing(['text', 'text'], ([text, pattern], environment) => prepare(text, pattern, environment).test(text)),
  ),
  'text.findAllRegex': described(
    'text, pattern',
    'The matched texts',
    computing(['text', 'text'], ([text, pattern], environment) => findAll(text, pattern, environment)),
  ),
  'text.replaceAllRegex': described(
    'text, pattern, new',
    'The text with every match replaced; `$1` to `$9` are groups, `$&` the match, `$$` a dollar',
    computing(['text', 'text', 'text'], (args, environment) => replaceAll(...args, environment)),
  ),
};
