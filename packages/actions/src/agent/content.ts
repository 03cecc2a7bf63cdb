import { z } from 'zod';

const TEXT = z.object({ type: z.literal('text'), text: z.string() });
const REFUSAL = z.object({ type: z.literal('refusal'), refusal: z.string() });

/** A message's content is text, or a list of parts. Parts of other types, such as a model's thinking, are not its reply. */
export function readContent(content: unknown): { text: string; refusal: string } {
  const parts: unknown[] = Array.isArray(content) ? content : [{ type: 'text', text: content }];
  return {
    text: parts.map((part) => TEXT.safeParse(part).data?.text ?? '').join(''),
    refusal: parts.map((part) => REFUSAL.safeParse(part).data?.refusal ?? '').join(''),
  };
}
