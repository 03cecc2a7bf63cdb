import { ParseError } from '../errors.ts';
import { suggest } from '../suggest.ts';
import type { Term, Trailer } from './form.ts';
import { PYTHON_FUNCTIONS } from './python/functions.ts';
import { METHOD_NAMES } from './python/methods.ts';
import { TokenParser, Unsupported } from './tokens.ts';

const NONE: Term = { type: 'constant', value: null };
const CALLEE = /(?!(?:and|or|not|in|is|if|else)\b)[a-z_]\w*(?=\s*\()/iy;

/** What an operator applies to: a token, a call or brackets, and the keys, slices and methods after it. */
export abstract class OperandParser extends TokenParser {
  protected abstract term(): Term;

  protected operand(): Term {
    const base = this.#atom();
    const trailers: Trailer[] = [];
    for (let mark = this.take(/[.[]/y); mark; mark = this.take(/[.[]/y)) {
      trailers.push(mark === '.' ? this.#attribute() : this.#subscript());
    }
    return trailers.length > 0 ? { type: 'access', base, trailers } : base;
  }

  #atom(): Term {
    if (this.take(/\[/y)) return { type: 'list', elements: this.#elements(']') };
    if (this.take(/\{/y)) return this.#map();
    if (this.take(/\(/y)) return this.#group();
    const start = this.index;
    const name = this.take(CALLEE);
    if (!name) return this.token();
    this.expect('(');
    const args = this.#elements(')');
    if (PYTHON_FUNCTIONS.has(name)) return { type: 'call', name, args };
    const names = [...PYTHON_FUNCTIONS.keys()];
    return this.failure(
      start,
      `there is no function "${name}"`,
      suggest(name, names) ?? `there are ${names.join(', ')}`,
    );
  }

  #group(): Term {
    if (this.take(/\)/y)) return { type: 'tuple', elements: [] };
    const first = this.#element();
    if (this.take(/,/y)) return { type: 'tuple', elements: [first, ...this.#elements(')')] };
    this.expect(')');
    return first;
  }

  #map(): Term {
    const start = this.index - 1;
    const entries: [Term, Term][] = [];
    this.sequence('}', () => {
      const key = this.#element();
      if (entries.length === 0 && this.peek(/[,}]/y)) {
        throw new Unsupported('set literals are not supported', start, 'write a list, or set([a, b])');
      }
      this.expect(':');
      entries.push([key, this.#element()]);
    });
    return { type: 'map', entries };
  }

  #attribute(): Trailer {
    if (!this.peek(/[\p{ID_Start}_]/uy)) this.unexpected('a name');
    const start = this.index;
    const { name } = this.gobbleIdentifier();
    if (!this.take(/\(/y)) return { type: 'key', name };
    if (!METHOD_NAMES.has(name)) this.failure(start, `there is no method "${name}"`, suggest(name, METHOD_NAMES));
    return { type: 'method', name, args: this.#elements(')') };
  }

  #subscript(): Trailer {
    const index = this.peek(/:/y) ? NONE : this.#element();
    const bounds = [index];
    while (bounds.length < 3 && this.take(/:/y)) bounds.push(this.peek(/[:\]]/y) ? NONE : this.#element());
    this.expect(']');
    return bounds.length > 1 ? { type: 'slice', bounds } : { type: 'index', index };
  }

  #elements(closer: string): Term[] {
    const elements: Term[] = [];
    this.sequence(closer, () => elements.push(this.#element()));
    return elements;
  }

  #element(): Term {
    const element = this.term();
    if (this.peek(/for\b/y)) {
      throw new Unsupported('comprehensions are not supported', this.index, 'use a for_each step or a python step');
    }
    this.refuseQuestionMark();
    return element;
  }

  protected refuseQuestionMark(): void {
    if (!this.peek(/\?/y)) return;
    throw new ParseError('"? :" cannot be nested or stand in brackets', this.index, 'write "a if test else b"');
  }
}
