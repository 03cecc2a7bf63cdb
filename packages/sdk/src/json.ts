// JSON for JavaScript code, in which every number keeps its digits. A whole number beyond the safe integers is a BigInt, and
// any other that a double would round is a Number object that prints all of them. Both pass through the built-in JSON as text
// with a random mark, which no other text can have.

/** Text without this holds no such number. */
const MAY_BE_LONG = /\d[\d.]{15}|\de[-+]?\d{3}/i;

const newMark = (): string => `${crypto.getRandomValues(new Uint32Array(4)).join('_')}:`;

const digitsOf = (written: string): string =>
  /[1-9](?:[\d.]*[1-9])?/.exec(written.split(/e/i)[0] ?? '')?.[0].replace('.', '') ?? '';

export function readNumber(written: string): unknown {
  const nearest = Number(written);
  const [, whole] = /^(-?\d+)(?:\.0+)?$/.exec(written) ?? [];
  if (whole !== undefined) return Number.isSafeInteger(nearest) ? nearest : BigInt(whole);
  if (digitsOf(written) === digitsOf(String(nearest))) return nearest;
  return Object.defineProperty(Object(nearest), 'toString', { value: () => written });
}

/** The place after the string that starts at `start`. */
function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end > 0; end = json.indexOf('"', end + 1)) {
    let escapes = 0;
    while (json[end - 1 - escapes] === '\\') escapes += 1;
    if (escapes % 2 === 0) return end + 1;
  }
  return json.length;
}

/** Each long number in the JSON, with its place. */
export function* findLongNumbers(json: string): Generator<{ written: string; at: number }> {
  if (!MAY_BE_LONG.test(json)) return;
  const tokens = /"|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?/gi;
  for (let token = tokens.exec(json); token; token = tokens.exec(json)) {
    const [written] = token;
    if (written === '"') tokens.lastIndex = endOfString(json, token.index);
    else if (MAY_BE_LONG.test(written) && typeof readNumber(written) !== 'number') yield { written, at: token.index };
  }
}

/** As `JSON.parse`, or as another realm's. */
export function parseExact<T = unknown>(json: string, parse = JSON.parse): T {
  if (!MAY_BE_LONG.test(json)) return parse(json);
  // One with a leading zero, or in the place of a key, is left for `parse` to refuse.
  const isValid = (written: string, after: string): boolean => !/^-?0\d/.test(written) && !/^\s*:/.test(after);
  const long = [...findLongNumbers(json)].filter(({ written, at }) =>
    isValid(written, json.slice(at + written.length)),
  );
  if (long.length === 0) return parse(json);
  const mark = newMark();
  let [marked, from] = ['', 0];
  for (const { written, at } of long)
    [marked, from] = [`${marked}${json.slice(from, at)}"${mark}${written}"`, at + written.length];
  return parse(marked + json.slice(from), (_, part: unknown) =>
    typeof part === 'string' && part.startsWith(mark) ? readNumber(part.slice(mark.length)) : part,
  );
}

/** It holds for a Number object of any realm. */
export function isLongNumber(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'bigint';
  return Object.prototype.toString.call(value) === '[object Number]' && /\d$/.test(String(value));
}

/** JSON text that `stringifyExact` writes as it is, so that a stored value is passed on without being parsed. */
export class RawJson {
  readonly text: string;

  constructor(text: string | null) {
    this.text = text ?? 'null';
  }
}

type Replacer = (this: unknown, key: string, part: unknown) => unknown;

/** As `JSON.stringify`, or as another realm's. */
export function stringifyExact(
  value: unknown,
  replace?: Replacer | null,
  indent?: number | string,
  stringify = JSON.stringify,
): string {
  let mark: string | undefined;
  const verbatim: string[] = [];
  function withMarks(this: Record<string, unknown>, key: string, given: unknown): unknown {
    // Any code in the process may have given BigInt a `toJSON`.
    const own = 'toJSON' in BigInt.prototype && typeof this[key] === 'bigint' ? this[key] : given;
    const part = replace ? replace.call(this, key, own) : own;
    if (!(part instanceof RawJson || isLongNumber(part))) return part;
    verbatim.push(part instanceof RawJson ? part.text : String(part));
    mark ??= newMark();
    return mark;
  }
  const json = stringify(value, withMarks, indent);
  if (mark === undefined) return json;
  return json.split(`"${mark}"`).reduce((text, rest, at) => text + verbatim[at - 1] + rest);
}

/** Adds members to the JSON of an object that has some already, and leaves that text as it is. */
export function extendJson(json: string, members: object): string {
  const more = stringifyExact(members);
  return more === '{}' ? json : `${json.slice(0, -1)},${more.slice(1)}`;
}
