import { shorten, toText, type Value, type ValueMap } from '@stepwell/expressions';
import { VALUES_VARIABLE } from '@stepwell/language';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { ATTACHMENT_FD } from './attachment.ts';

const NEXT = `${VALUES_VARIABLE}_next`;

/** Goes before a command, on its first line, so that bash's line numbers stay the command's own. */
export const READ_VALUES =
  `${VALUES_VARIABLE}=(); while IFS= read -rd '' ${NEXT}; do ${VALUES_VARIABLE}+=("$${NEXT}"); done <&${ATTACHMENT_FD}; ` +
  `exec ${ATTACHMENT_FD}<&-; `;

/** A command's `values` as `READ_VALUES` reads them, if it has any. */
export function packValues(args: ValueMap, context: ActionContext): string | undefined {
  const values = (args.get('values') ?? []) as Value[];
  if (values.length === 0) return undefined;
  const integers = new Set((args.get('integers') ?? []) as Value[]);
  const texts = values.map((value, index) => {
    const text = toText(value, context.limits);
    if (text.includes('\0'))
      throw invalidArguments(`value ${index + 1} of the command holds a NUL, which the shell cannot`);
    if (!integers.has(index)) return text;
    if (isInteger(text.trim())) return text.trim();
    const shown = JSON.stringify(shorten(context.secrets.masker.text(text), 60));
    throw invalidArguments(
      `the shell takes value ${index + 1} of the command as a number, so it must be a 64-bit integer with no leading zero, but is ${shown}`,
    );
  });
  return `${texts.join('\0')}\0`;
}

/** bash would read a leading zero as octal, and let a larger number wrap around. */
function isInteger(text: string): boolean {
  return /^[-+]?(0|[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
}
