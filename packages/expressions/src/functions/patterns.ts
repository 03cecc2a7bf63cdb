import { RE2JS, RE2JSException } from 're2js';
import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { checkListLength } from '../values/size.ts';
import { checkTextLength, shorten } from '../values/text.ts';
import { computing, described, type PublicLibrary } from './define.ts';

/** RE2 does not backtrack, so no pattern can stall a worker. */
export function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new ValueError(`"${shorten(pattern, 80)}" is not an RE2 pattern: ${shorten(error.message, 200)}`);
  }
}

function findAll(text: string, pattern: string, limits: Limits): string[] {
  const matches: string[] = [];
  for (const [match] of compilePattern(pattern).matchAll(text)) checkListLength(matches.push(match), limits);
  return matches;
}

function replaceAll(text: string, pattern: string, replacement: string, limits: Limits): string {
  let result = '';
  let end = 0;
  for (const match of compilePattern(pattern).matchAll(text)) {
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
    computing(['text', 'text'], ([text, pattern]) => compilePattern(pattern).test(text)),
  ),
  'text.findAllRegex': described(
    'text, pattern',
    'The matched texts',
    computing(['text', 'text'], ([text, pattern], { limits }) => findAll(text, pattern, limits)),
  ),
  'text.replaceAllRegex': described(
    'text, pattern, new',
    'The text with every match replaced; `$1` to `$9` are groups, `$&` the match, `$$` a dollar',
    computing(['text', 'text', 'text'], (args, { limits }) => replaceAll(...args, limits)),
  ),
};
