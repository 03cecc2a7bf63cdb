import { type Limits, nameLimit } from '@stepwell/expressions';
import type { YAMLError } from 'yaml';

/** Says in a workflow author's terms why YAML could not be parsed. `line` is the text of the line at fault. */
export function explainYamlError(error: YAMLError, line: string, limits: Limits): [message: string, hint?: string] {
  if (error.code === 'RESOURCE_EXHAUSTION') return [`this is past ${nameLimit(limits, 'fileDepth')}`];
  if (error.code === 'MULTIPLE_DOCS') return ['a file holds one workflow, but a second YAML document starts here'];
  if (/^ *\t/.test(line)) return ['this line is indented with a tab', 'YAML indents with spaces only'];
  if (/(^ *|:)[\u00a0\u3000]/.test(line))
    return ['this line has a wide or non-breaking space', 'YAML needs plain spaces'];
  if (line.startsWith('```'))
    return ['this is a Markdown code fence, not YAML', 'remove the lines that start with ```'];

  const short = line.length < 500 ? line : '';
  const unquoted = /^\s*(?:- )?[\w.-]+: +([^"'[{\s].*)$/.exec(short)?.[1];
  if (unquoted?.includes('${') && unquoted.includes(': ')) {
    return ['YAML reads the ": " in this expression as the start of a map', `put it in quotes: ${quote(unquoted)}`];
  }
  const inBraces = /[[{,:] *(\$\{[^{}]*\})/.exec(short)?.[1];
  if (inBraces && /[^$]\{|\[/.test(short)) {
    return ['inside [ ] or { } an expression needs quotes', `write ${quote(inBraces)}`];
  }
  return [`not valid YAML: ${error.message.replace(/^./, (first) => first.toLowerCase())}`];
}

function quote(text: string): string {
  return /["\\]/.test(text) ? `'${text.replaceAll("'", "''")}'` : `"${text}"`;
}
