import { Numeral, shorten, type Value, withoutWholeFloats } from '@stepwell/expressions';
import { structuredPatch } from 'diff';
import { type ScalarTag, stringify } from 'yaml';
import { align, type Extent } from '../match.ts';

const MAX_LINES = 60;
/** Past this many changed lines, finding the shortest diff takes long and helps nobody. */
const MAX_EDITS = 1000;

const NUMERAL: ScalarTag = {
  tag: 'numeral',
  default: true,
  identify: (value) => value instanceof Numeral,
  stringify: ({ value }) => String(value),
  resolve: (text) => text,
};

const toYaml = (value: Value): string =>
  stringify(withoutWholeFloats(value), { lineWidth: 0, aliasDuplicateObjects: false, customTags: [NUMERAL] });

/** How a value differs from a pattern, both as YAML. */
export function diff(pattern: Value, actual: Value, extent: Extent): string[] {
  const [expected = '', found = ''] = align(pattern, actual, extent).map(toYaml);
  const patch = structuredPatch('', '', expected, found, '', '', { context: 3, maxEditLength: MAX_EDITS });
  const whole = (mark: string, text: string): string[] => text.split('\n', MAX_LINES / 2).map((line) => mark + line);
  const lines = patch?.hunks.flatMap((hunk, index) => (index > 0 ? [' …', ...hunk.lines] : hunk.lines)) ?? [
    ...whole('-', expected),
    ...whole('+', found),
    ' …',
  ];
  const shown = lines.slice(0, MAX_LINES + 1).map((line) => `${line.charAt(0)} ${shorten(line.slice(1), 1000)}`);
  const rest = lines.length - shown.length;
  return ['- expected, + actual', ...shown, ...(rest > 0 ? [`  … and ${rest} more lines`] : [])];
}
