import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, Parser, type Scalar, type Tags } from 'yaml';
import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { DECIMAL } from '../values/decimal.ts';
import { floatValue, numeralOf } from '../values/numeral.ts';
import { checkDepth, sizeOf } from '../values/size.ts';
import { copy, isContainer, type Value, type ValueMap } from '../values/value.ts';

const MAX_LEADING_LINES = 400;
/** Checking for repeated keys, `!!omap` and numbers in base 60 each take quadratic time. */
const OPTIONS = {
  version: '1.1',
  uniqueKeys: false,
  intAsBigInt: true,
  customTags: (tags: Tags) =>
    tags.filter((tag) => typeof tag !== 'string' && tag.format !== 'TIME' && !tag.tag.endsWith(':omap')),
} as const;

/**
 * The YAML 1.1 map that the text is, or that its longest run of leading lines is. No more is parsed at once than a
 * workflow file may hold, and once that much has been parsed in vain the run of lines is halved at each try.
 */
export function readLeadingMap(text: string, limits: Limits): ValueMap | undefined {
  const lines = text.slice(0, limits.fileBytes + 1).split('\n');
  if (text.length > limits.fileBytes) lines.splice(Math.min(lines.length - 1, MAX_LEADING_LINES));
  let budget = limits.fileBytes;
  for (let count = lines.length; count > 0; ) {
    const source = lines.slice(0, count).join('\n');
    const { map, faultAt } = attempt(source, limits);
    if (map) return map;
    budget -= source.length;
    const faultLine = source.slice(0, faultAt).split('\n').length;
    count = Math.min(budget > 0 ? count - 1 : count >> 1, faultLine, MAX_LEADING_LINES);
  }
  return undefined;
}

function attempt(source: string, limits: Limits): { map?: ValueMap; faultAt?: number } {
  const parser = new Parser();
  const tokens = [];
  for (const lexeme of new Lexer().lex(source)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > limits.fileDepth || tokens.at(-1)?.type === 'error') return { faultAt: parser.offset };
  }
  const [document] = new Composer(OPTIONS).compose([...tokens, ...parser.end()]);
  if (document?.errors[0]) return { faultAt: document.errors[0].pos[0] };
  if (!isMap(document?.contents)) return {};
  try {
    return { map: new Reader(limits.fileBytes).read(document.contents, 0) as ValueMap };
  } catch (error) {
    if (error instanceof ValueError) return {};
    throw error;
  }
}

class Reader {
  readonly #anchors = new Map<string, Value>();

  constructor(private aliasBytes: number) {}

  read(node: unknown, depth: number): Value {
    checkDepth(depth);
    if (isAlias(node)) return this.#repeat(node.source, depth);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    let value: Value;
    if (isScalar(node)) value = scalar(node);
    else if (isSeq(node)) value = node.items.map((item) => this.read(item, depth + 1));
    else value = this.#map(node.items, depth + 1);
    if (node.anchor) this.#anchors.set(node.anchor, value);
    return value;
  }

  #map(pairs: readonly { key: unknown; value: unknown }[], depth: number): ValueMap {
    const map: ValueMap = new Map();
    for (const pair of pairs) {
      const key = isScalar(pair.key) ? (pair.key.source ?? '') : this.read(pair.key, depth);
      if (isContainer(key)) throw new ValueError('a key is a list or a map');
      const value = this.read(pair.value, depth);
      const merged = key === '<<' ? [value].flat().filter((one) => one instanceof Map) : [];
      if (merged.length === 0) map.set(String(key), value);
      for (const [name, one] of merged.flatMap((other) => [...other])) if (!map.has(name)) map.set(name, one);
    }
    return map;
  }

  #repeat(anchor: string, depth: number): Value {
    const value = this.#anchors.get(anchor);
    if (value === undefined) throw new ValueError('an alias has no anchor');
    this.aliasBytes -= sizeOf(value, this.aliasBytes, depth);
    if (this.aliasBytes < 0) throw new ValueError('aliases repeat too much');
    return copy(value);
  }
}

/** As Python's YAML reads it, where `y`, `n`, `09` and `12e3` are text. Dates and times stay as written. */
function scalar({ value, source = '' }: Scalar): Value {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'boolean') return source.length > 1 ? value : source;
  if (typeof value === 'bigint') return /^[-+]?0\d*[89]/.test(source) ? source : numeralOf(String(value));
  const isFloat = typeof value === 'number' && Number.isFinite(value) && source.includes('.') && !/e\d/i.test(source);
  if (!isFloat) return source;
  const written = source.replaceAll('_', '');
  return DECIMAL.test(written) ? numeralOf(written) : floatValue(value);
}
