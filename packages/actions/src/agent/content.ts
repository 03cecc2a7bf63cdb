import { toPlain, type ValueMap } from '@stepwell/expressions';
import { z } from 'zod';
import type { ActionContext } from '../action.ts';

const TEXT = z.object({ type: z.literal('text'), text: z.string() });
const REFUSAL = z.object({ type: z.literal('refusal'), refusal: z.string() });

/** A message's content is text, or a list of parts. Parts of other types, such as a model's thinking, are not its reply. */
function readContent(content: unknown): { text: string; refusal: string } {
  const parts: unknown[] = Array.isArray(content) ? content : [{ type: 'text', text: content }];
  return {
    text: parts.map((part) => TEXT.safeParse(part).data?.text ?? '').join(''),
    refusal: parts.map((part) => REFUSAL.safeParse(part).data?.refusal ?? '').join(''),
  };
}

/** The text of a model's message. A refusal goes to the log. */
export function replyIn(message: ValueMap, context: ActionContext): string {
  const content = readContent(toPlain(message.get('content') ?? null));
  const refusal = message.get('refusal') || content.refusal;
  if (refusal) context.log(`the model refused: ${refusal}`, 'warn');
  return content.text;
}
