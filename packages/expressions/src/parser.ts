import jsep from 'jsep';
import { ParseError } from './errors.ts';

export type Node = jsep.CoreExpression | MapNode | ArrowNode;

interface MapNode extends jsep.Expression {
  type: 'Map';
  keys: jsep.Expression[];
  values: jsep.Expression[];
}

interface ArrowNode extends jsep.Expression {
  type: 'Arrow';
  parameters: string[];
  body: jsep.Expression;
}

/** The part of jsep's parser class that its type declarations leave out. */
interface Jsep {
  index: number;
  readonly expr: string;
  readonly char: string;
  gobbleSpaces(): void;
  gobbleExpression(): jsep.Expression | false;
  gobbleToken(): jsep.Expression | false;
  gobbleTokenProperty(node: jsep.Expression): jsep.Expression;
  gobbleArguments(closer: number): jsep.Expression[];
  gobbleGroup(): jsep.Expression;
  gobbleNumericLiteral(): jsep.Literal;
  gobbleStringLiteral(): jsep.Literal;
  gobbleIdentifier(): jsep.Identifier;
  throwError(message: string): never;
}

const { Jsep } = jsep as unknown as { Jsep: new (text: string) => Jsep };

const MAX_NESTING = 128;
const ARROW_HEAD = /(?:([\p{ID_Continue}$]+)|\(([\p{ID_Continue}$,\s]*)\))\s*=>/uy;
const PARAMETER = /^(?!(?:true|false|null|this)$)[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
const ESCAPE = /\\(?:u\{([\da-f]{1,6})\}|u([\da-f]{4})|x([\da-f]{2})|(.))/gis;
const ESCAPED = new Map(Object.entries({ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0' }));

/**
 * jsep, made strict. On its own it takes `f(1 2)`, `(a; b)` and `[1,,2]`, reads `"\u00e9"` as `u00e9`, and recurses
 * without bound. Overriding methods leaves its global tables alone, for other dialects to use.
 */
export class Parser extends Jsep {
  /** Where each token starts, for messages. */
  readonly offsets = new WeakMap<jsep.Expression, number>();
  #nesting = 0;

  /** One expression, which has to be there. */
  expression(): jsep.Expression {
    return this.gobbleExpression() || this.unexpected('a value');
  }

  expect(char: string): void {
    this.gobbleSpaces();
    if (this.char !== char) this.unexpected(`"${char}"`);
    this.index += 1;
  }

  unexpected(wanted: string): never {
    const found = /^(?:[\w$]+|.)/su.exec(this.expr.slice(this.index, this.index + 40))?.[0];
    return this.throwError(`Expected ${wanted} but found ${found ? `"${found}"` : 'the end'}`);
  }

  override gobbleExpression(): jsep.Expression | false {
    return this.nested(() => this.#arrow() ?? super.gobbleExpression());
  }

  override gobbleToken(): jsep.Expression | false {
    this.gobbleSpaces();
    const start = this.index;
    const node = this.nested(() => (this.char === '{' ? this.gobbleTokenProperty(this.#map()) : super.gobbleToken()));
    if (node) this.offsets.set(node, start);
    return node;
  }

  override gobbleGroup(): jsep.Expression {
    this.expect('(');
    const inner = this.expression();
    this.expect(')');
    return inner;
  }

  override gobbleArguments(closer: number): jsep.Expression[] {
    const elements: jsep.Expression[] = [];
    this.sequence(String.fromCharCode(closer), () => elements.push(this.expression()));
    return elements;
  }

  override gobbleIdentifier(): jsep.Identifier {
    const identifier = super.gobbleIdentifier();
    // jsep takes any non-ASCII character for a letter, typographic quotes and wide spaces included.
    const stray = /[^\p{ID_Continue}$]/u.exec(identifier.name);
    if (stray) {
      this.index -= identifier.name.length - stray.index;
      const code = (stray[0].codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
      this.throwError(`Unexpected "${stray[0]}" (U+${code}); use plain quotes and spaces`);
    }
    return identifier;
  }

  /** An escape that JavaScript does not know keeps its backslash, so that the pattern `"\d+"` means what it says. */
  override gobbleStringLiteral(): jsep.Literal {
    const node = super.gobbleStringLiteral();
    const resolve = (whole: string, point?: string, unit?: string, byte?: string, char = ''): string => {
      const code = Number.parseInt(point ?? unit ?? byte ?? '', 16);
      if (code <= 0x10ffff) return String.fromCodePoint(code);
      return ESCAPED.get(char) ?? (/["'\\/]/.test(char) ? char : whole);
    };
    return { ...node, value: node.raw.slice(1, -1).replace(ESCAPE, resolve) };
  }

  /** jsep's own plugin for arrows would add `=>` to its global tables, and needs the sequences that are refused here. */
  #arrow(): ArrowNode | undefined {
    this.gobbleSpaces();
    const start = this.index;
    ARROW_HEAD.lastIndex = start;
    const [head, one, several = ''] = ARROW_HEAD.exec(this.expr) ?? [];
    if (!head) return undefined;
    const parameters = (one ?? several).split(',').map((name) => name.trim());
    if (parameters.length > 2 || parameters[0] === parameters[1] || !parameters.every((name) => PARAMETER.test(name)))
      this.throwError('An arrow function names the element, and perhaps its index: x => … or (x, i) => …');
    this.index += head.length;
    const node: ArrowNode = { type: 'Arrow', parameters, body: this.expression() };
    this.offsets.set(node, start);
    return node;
  }

  #map(): MapNode {
    const node: MapNode = { type: 'Map', keys: [], values: [] };
    this.expect('{');
    this.sequence('}', () => {
      if (this.char === '[') {
        this.expect('[');
        node.keys.push(this.expression());
        this.expect(']');
      } else {
        const key = (this.gobbleToken() || this.unexpected('a key')) as Node;
        if (key.type !== 'Identifier' && key.type !== 'Literal') this.throwError('Write a computed key as [key]');
        node.keys.push(key.type === 'Identifier' ? { type: 'Literal', value: key.name } : key);
      }
      this.expect(':');
      node.values.push(this.expression());
    });
    return node;
  }

  protected sequence(closer: string, element: () => void): void {
    for (this.gobbleSpaces(); this.char !== closer; this.gobbleSpaces()) {
      element();
      if (this.char === closer) break;
      if (this.char !== ',') this.unexpected(`"," or "${closer}"`);
      this.index += 1;
    }
    this.index += 1;
  }

  protected nested<T>(parse: () => T): T {
    if (++this.#nesting > MAX_NESTING) this.throwError('The expression is nested too deeply');
    const result = parse();
    this.#nesting -= 1;
    return result;
  }
}

/** Turns jsep's errors into ParseErrors. */
export function translateErrors<T>(parse: () => T, hintFor?: (message: string) => string | undefined): T {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Error && 'description' in error && 'index' in error)) throw error;
    const message = String(error.description)
      .replace('missing unaryOp argument', 'expected a value after the sign')
      .replace(/^./, (first) => first.toLowerCase());
    throw new ParseError(message, Number(error.index), hintFor?.(message));
  }
}
