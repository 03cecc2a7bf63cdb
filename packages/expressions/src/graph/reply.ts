import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { parseJson } from '../values/codec.ts';
import { checkLists } from '../values/size.ts';
import type { ValueMap } from '../values/value.ts';
import { readLeadingMap } from './reply-yaml.ts';

/** Models often make it bold, or a heading. */
const MARKER = /^[ \t]*(?:#{1,6} |\*\*)?FINAL_OUTPUT(?:\*\*)?[ \t]*:(?:\*\*)?/gim;

/** The fields of an agent's reply: the whole as JSON, the YAML after its last `FINAL_OUTPUT:`, or its last JSON block. */
export function readReplyFields(text: string, limits: Limits): ValueMap | undefined {
  return jsonObject(text, limits) ?? finalOutput(text, limits) ?? jsonObject(lastJsonBlock(text), limits);
}

function jsonObject(text: string, limits: Limits): ValueMap | undefined {
  const json = text.trim();
  if (!json.startsWith('{') || !json.endsWith('}')) return undefined;
  try {
    return checkLists(parseJson(json, { keepsWholeFloats: true }) as ValueMap, limits);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

function finalOutput(text: string, limits: Limits): ValueMap | undefined {
  const start = endOfLast(MARKER, text);
  if (start === undefined) return undefined;
  const rest = text.slice(start);
  const opening = /^\s*```[\w-]*[ \t]*\r?\n/.exec(rest)?.[0] ?? /^[ \t]*/.exec(rest)?.[0] ?? '';
  const block = beforeFence(rest.slice(opening.length));
  return jsonObject(block, limits) ?? readLeadingMap(block, limits);
}

function lastJsonBlock(text: string): string {
  const start = endOfLast(/```json\b/gi, text);
  if (start === undefined) return '';
  const rest = text.slice(start);
  // JSON has no line break inside text, so a fence that ends a line is never part of the object.
  return rest.slice(0, /```[ \t]*$/m.exec(rest)?.index);
}

/** An indented fence may belong to a block of text inside the YAML. */
function beforeFence(text: string): string {
  return text.slice(0, /^```/m.exec(text)?.index);
}

function endOfLast(pattern: RegExp, text: string): number | undefined {
  let end: number | undefined;
  for (const match of text.matchAll(pattern)) end = match.index + match[0].length;
  return end;
}
