import { type Limits, nameLimit, nameLookalike } from '@stepwell/expressions';
import type { YAMLError } from 'yaml';

export type Explanation = [message: string, hint?: string];

/** Whatever stands before a line's value: its indentation, dashes and key. */
const LEAD = /^\s*(?:- +)*(?:(?:"[^"]*"|'[^']*'|[^\s"'[{$][^:$]*): +)?/;
const MAX_LINE_LENGTH = 500;

/** A fault that comes of how the file was typed, pasted or saved. It is likely on many lines, and causes others. */
export function explainPasting(line: string): Explanation | undefined {
  if (/^ *\t/.test(line)) return ['this line is indented with a tab', 'YAML indents with spaces only'];
  if (line.startsWith('```'))
    return ['this is a Markdown code fence, not YAML', 'remove the lines that start with ```'];
  const lookalike = nameLookalike(/^ *(?:-|[\w-]+:?)?([^\p{L}\p{N}\p{ASCII}])/u.exec(line)?.[1] ?? '');
  return lookalike
    ? [`this line has ${lookalike}`, 'YAML needs the plain character, here and wherever else it is']
    : undefined;
}

/** Says in a workflow author's terms why YAML could not be parsed. `line` is the text of the line at fault. */
export function explainYamlError(error: YAMLError, line: string, limits: Limits): Explanation {
  if (error.code === 'RESOURCE_EXHAUSTION') return [`this is past ${nameLimit(limits, 'fileDepth')}`];
  if (error.code === 'MULTIPLE_DOCS') return ['a file holds one workflow, but a second YAML document starts here'];

  const short = line.length < MAX_LINE_LENGTH ? line : '';
  const value = short.replace(LEAD, '').replace(/\s+#[^}]*$/, '');
  const hasColon = /^[^"'[{].*: /.test(value);
  if (hasColon && /\$\{| \? /.test(value)) return explainColon(value);
  const inBraces = /[[{,:] *(\$\{[^{}]*\})/.exec(short)?.[1];
  if (inBraces && /[^$]\{|\[/.test(short)) {
    return ['inside [ ] or { } an expression needs quotes', `write ${quote(inBraces)}`];
  }
  const nickname = /\bcron: +(@\w+)/.exec(short)?.[1];
  if (nickname) return ['a value that starts with @ needs quotes', `write ${quote(nickname)}`];
  if (error.code === 'BLOCK_AS_IMPLICIT_KEY') {
    // Any other value is not repeated, because in the settings it may hold a password.
    return hasColon
      ? ['YAML reads the ": " in this value as the start of a map', 'put the value in quotes']
      : ['this key has both a value and keys below it', 'check the indentation of the next line'];
  }
  return [`not valid YAML: ${error.message.replace(/^./, (first) => first.toLowerCase())}`];
}

export function explainColon(expression: string): Explanation {
  return ['YAML reads the ": " in this expression as the start of a map', `put it in quotes: ${quote(expression)}`];
}

function quote(text: string): string {
  return /["\\]/.test(text) ? `'${text.replaceAll("'", "''")}'` : `"${text}"`;
}
