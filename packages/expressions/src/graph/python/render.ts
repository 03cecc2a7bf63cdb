import type { Limits } from '../../limits.ts';
import { checkNoFile } from '../../values/file.ts';
import { floatText } from '../../values/numeral.ts';
import { bounded } from '../../values/size.ts';
import { escapeTags } from '../../values/tags.ts';
import { isContainer, type Value, type ValueMap } from '../../values/value.ts';
import { shapeOf } from './types.ts';

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' };

/** Python's `str`, which is what `${…}` renders. */
export function pythonText(value: Value, limits: Limits): string {
  return typeof value === 'string' ? value : pythonRepr(value, limits);
}

export function pythonRepr(value: Value, limits: Limits): string {
  return checkNoFile(value, repr(bounded(value, limits)));
}

/** JSON with a space after each comma and colon. */
export function pythonJson(value: Value, limits: Limits): string {
  return escapeTags(json(bounded(value, limits)));
}

/** What `${{ }}` renders within text. */
export function embeddedText(value: Value, limits: Limits): string {
  if (value === null) return '';
  return value instanceof Map || shapeOf(value) === 'list'
    ? checkNoFile(value, pythonJson(value, limits))
    : pythonText(value, limits);
}

function json(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (!isContainer(value)) return typeof value === 'number' ? numberText(value) : String(value);
  return Array.isArray(value) ? `[${value.map(json).join(', ')}]` : mapText(value, json);
}

function repr(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return quote(value);
  if (value instanceof Map) return mapText(value, repr);
  if (!Array.isArray(value)) return json(value);
  const elements = value.map(repr).join(', ');
  if (shapeOf(value) === 'tuple') return `(${elements}${value.length === 1 ? ',' : ''})`;
  if (shapeOf(value) === 'set') return value.length > 0 ? `{${elements}}` : 'set()';
  return `[${elements}]`;
}

function mapText(map: ValueMap, write: (value: Value) => string): string {
  return `{${Array.from(map, ([key, element]) => `${write(key)}: ${write(element)}`).join(', ')}}`;
}

function numberText(number: number): string {
  return Number.isInteger(number) ? String(number) : floatText(number);
}

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/(?! )[\p{C}\p{Z}\\]/gu, (char) => {
    const code = char.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return ESCAPES[char] ?? `\\${letter}${code.toString(16).padStart(width, '0')}`;
  });
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}
