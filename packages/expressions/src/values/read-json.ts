// JSON.parse loses the order of keys and the digits of numbers. jsonc-parser keeps both, but builds a text by joining a piece
// for each escape, which takes 30 times its bytes.
import { ValueError } from '../errors.ts';
import { syntaxError } from './json-fault.ts';
import { addKey } from './keys.ts';
import { checkDepth } from './size.ts';
import type { Value, ValueMap } from './value.ts';

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
/** Anything but a quote, a backslash or a control character. */
const UNESCAPED = /[ !#-[\]-\uffff]*/y;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

export type NumberReader = (written: string) => Value;

/** Reads one JSON document. One that is `isForeign` is checked for its depth and for masked keys. */
export class JsonReader {
  #at = 0;

  constructor(
    private readonly json: string,
    private readonly isForeign: boolean,
    private readonly readNumber: NumberReader,
    private readonly refusesRepeatedKeys = false,
  ) {}

  read(): Value {
    const value = this.#value(1);
    return this.#peek() === undefined ? value : this.#fail();
  }

  #value(depth: number): Value {
    switch (this.#peek()) {
      case '"':
        return this.#text();
      case '{':
        return this.#map(depth);
      case '[':
        return this.#list(depth);
      case 't':
        return this.#word('true', true);
      case 'f':
        return this.#word('false', false);
      case 'n':
        return this.#word('null', null);
      default:
        return this.#number();
    }
  }

  #list(depth: number): Value[] {
    const list: Value[] = [];
    this.#open(depth);
    if (this.#take(']')) return list;
    do list.push(this.#value(depth + 1));
    while (this.#take(','));
    return this.#take(']') ? list : this.#fail();
  }

  #map(depth: number): ValueMap {
    const map: ValueMap = new Map();
    this.#open(depth);
    if (this.#take('}')) return map;
    do {
      const key = this.#peek() === '"' ? this.#text() : this.#fail();
      const value = this.#take(':') ? this.#value(depth + 1) : this.#fail();
      if (this.refusesRepeatedKeys && map.has(key))
        throw new ValueError(
          `the key ${JSON.stringify(key.slice(0, 50))} is repeated, so one of its values would be lost`,
        );
      if (this.isForeign) addKey(map, key, value);
      else map.set(key, value);
    } while (this.#take(','));
    return this.#take('}') ? map : this.#fail();
  }

  #open(depth: number): void {
    if (this.isForeign) checkDepth(depth);
    this.#at += 1;
  }

  #text(): string {
    const { json } = this;
    const start = this.#at;
    UNESCAPED.lastIndex = start + 1;
    UNESCAPED.test(json);
    let end = UNESCAPED.lastIndex;
    const isPlain = json.charCodeAt(end) === QUOTE;
    while (end < json.length && json.charCodeAt(end) !== QUOTE) end += json.charCodeAt(end) === BACKSLASH ? 2 : 1;
    this.#at = end + 1;
    if (isPlain) return json.slice(start + 1, end);
    try {
      return JSON.parse(json.slice(start, end + 1));
    } catch {
      return this.#fail();
    }
  }

  #number(): Value {
    const start = this.#at;
    NUMBER.lastIndex = start;
    if (!NUMBER.test(this.json)) this.#fail();
    this.#at = NUMBER.lastIndex;
    return this.readNumber(this.json.slice(start, this.#at));
  }

  #word(word: string, value: Value): Value {
    if (!this.json.startsWith(word, this.#at)) this.#fail();
    this.#at += word.length;
    return value;
  }

  /** The next character that is not white space. */
  #peek(): string | undefined {
    let char = this.json[this.#at];
    while (char === ' ' || char === '\n' || char === '\r' || char === '\t') {
      this.#at += 1;
      char = this.json[this.#at];
    }
    return char;
  }

  #take(char: string): boolean {
    if (this.#peek() !== char) return false;
    this.#at += 1;
    return true;
  }

  #fail(): never {
    throw syntaxError(this.json);
  }
}
