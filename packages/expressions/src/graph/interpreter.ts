import { fileOf, refuseAsText } from '../values/file.ts';
import { getKey, mapFrom } from '../values/keys.ts';
import { numeralOf } from '../values/numeral.ts';
import { tooLarge } from '../values/size.ts';
import type { Value } from '../values/value.ts';
import type { Chain, Term, Trailer } from './form.ts';
import { asNumber, asText, Loose, sidesOf } from './loose.ts';
import { PYTHON_FUNCTIONS } from './python/functions.ts';
import { callMethod } from './python/methods.ts';
import { applyBinary, applyUnary } from './python/operators.ts';
import { elementAt, keyOf, slice } from './python/sequences.ts';
import { checkLength, fail, invoke, isTrue, shaped, typeName } from './python/types.ts';
import { type Operand, relate } from './relations.ts';
import type { Roots } from './roots.ts';
import { settle, View } from './views.ts';

/** The functions for which a `${…}` is text, whatever it spells. */
const TAKE_TEXT = new Set(['lower', 'upper', 'len', 'list', 'tuple', 'set']);
const EQUALITIES = new Set(['==', '!=', 'is', 'is not']);
const BYTES_PER_ELEMENT = 8;

/** Evaluates the terms of one expression. */
export class Interpreter {
  #madeBytes = 0;

  constructor(private readonly roots: Roots) {}

  value(term: Term): Value {
    const operand = this.#operand(term);
    return operand instanceof Loose ? operand.alone(this.roots.limits) : settle(operand);
  }

  #values(terms: readonly Term[]): Value[] {
    return terms.map((term) => this.value(term));
  }

  #side(term: Term): Value | Loose {
    const operand = this.#operand(term);
    return operand instanceof View ? operand.whole() : operand;
  }

  #operand(term: Term): Operand {
    switch (term.type) {
      case 'constant':
        return term.value;
      case 'number':
        return numeralOf(term.text);
      case 'word':
        return new Loose(term.text);
      case 'reference':
        return new Loose(this.#made(this.roots.text(term)));
      case 'quoted':
        return this.#made(this.roots.fill(term.parts));
      case 'failure':
        return fail(term.reason);
      case 'root':
        return this.roots.read(term) ?? fail(`"${term.name}" has no ${term.kind === 'step' ? 'result' : 'value here'}`);
      case 'list':
      case 'tuple':
        return shaped(term.type, this.#values(term.elements));
      case 'map':
        return mapFrom(term.entries.map(([key, value]) => [keyOf(asText(this.#side(key))), this.value(value)]));
      case 'unary':
        return applyUnary(
          term.operator,
          term.operator === 'not' ? this.value(term.operand) : asNumber(this.#side(term.operand)),
        );
      case 'logic':
        return this.#logic(term);
      case 'comparison':
        return this.#comparison(term);
      case 'arithmetic':
        return this.#arithmetic(term);
      case 'choice':
        return this.#operand(isTrue(this.value(term.test)) ? term.yes : term.no);
      case 'call':
        return this.#made(this.#call(term.name, term.args));
      case 'access':
        return term.trailers.reduce((base, trailer) => this.#follow(base, trailer), this.#operand(term.base));
    }
  }

  #logic({ first, rest }: Chain): Operand {
    let result = this.#side(first);
    for (const [operator, operand] of rest) {
      if (isTrue(result instanceof Loose ? result.alone(this.roots.limits) : result) === (operator === 'or')) break;
      result = this.#side(operand);
    }
    return result;
  }

  #comparison({ first, rest }: Chain): boolean {
    let left = this.#operand(first);
    for (const [operator, operand] of rest) {
      const right = this.#operand(operand);
      if (!EQUALITIES.has(operator) && !Array.isArray(right)) [left, right].forEach(notFile);
      if (!relate(operator, left, right)) return false;
      left = right;
    }
    return true;
  }

  #arithmetic({ first, rest }: Chain): Operand {
    const { limits } = this.roots;
    let left = this.#side(first);
    for (const [operator, operand] of rest) {
      const right = this.#side(operand);
      left = this.#made(applyBinary(operator, ...sidesOf(operator, notFile(left), notFile(right), limits), limits));
    }
    return left;
  }

  #call(name: string, terms: readonly Term[]): Value {
    const args = terms.map((term, index) => {
      if (TAKE_TEXT.has(name)) return asText(this.#side(term));
      if (name !== 'format') return this.value(term);
      const side = this.#side(term);
      return index === 0 && side instanceof Loose ? side.exact() : asText(side);
    });
    const callable = PYTHON_FUNCTIONS.get(name) ?? fail(`there is no function "${name}"`);
    return invoke(name, callable, name === 'bool' ? args : args.map(notFile), this.roots.limits, undefined);
  }

  #follow(operand: Operand, trailer: Trailer): Operand {
    const base = operand instanceof Loose ? operand.text : operand;
    if (trailer.type === 'key') return readKey(base, trailer.name, `the key "${trailer.name}"`);
    if (trailer.type === 'slice') return this.#made(slice(notFile(settle(base)), this.#values(trailer.bounds)));
    if (trailer.type === 'index') {
      const { index } = trailer;
      if (index.type !== 'constant' || typeof index.value !== 'string') notFile(base);
      if (!(base instanceof View || base instanceof Map)) return elementAt(base, asNumber(this.#side(index)));
      // Only a key that is written out is named, since a computed one is a value.
      const named = index.type === 'constant' ? `the key "${index.value}"` : 'the computed key';
      return readKey(base, keyOf(asText(this.#side(index))), named);
    }
    const args = this.#values(trailer.args);
    if (base instanceof View && trailer.name === 'get' && (args.length === 1 || args.length === 2)) {
      const value = base.visible(keyOf(args[0] ?? null));
      return value === undefined ? (args[1] ?? null) : value;
    }
    if (trailer.name !== 'get') args.forEach(notFile);
    const result = callMethod(
      trailer.name === 'get' ? settle(base) : notFile(settle(base)),
      trailer.name,
      args,
      this.roots.limits,
    );
    return trailer.name === 'get' ? result : this.#made(result);
  }

  /** Each result is bounded, and so is their sum, or a short expression could hold a thousand of the largest. */
  #made<T extends Value>(value: T): T {
    const { limits } = this.roots;
    if (typeof value === 'string') {
      checkLength(value.length, limits);
      this.#madeBytes += value.length;
    } else if (Array.isArray(value)) {
      for (const one of value) this.#madeBytes += BYTES_PER_ELEMENT + (typeof one === 'string' ? one.length : 0);
    } else if (value instanceof Map) this.#madeBytes += 4 * BYTES_PER_ELEMENT * value.size;
    if (this.#madeBytes > limits.variablesBytes) throw tooLarge(limits, 'what the expression makes');
    return value;
  }
}

/** A command's output that is not UTF-8 is a file, whose handle must not be searched or counted in its place. */
function notFile<T>(value: T): T {
  const file = fileOf(value);
  return file ? refuseAsText(file) : value;
}

function readKey(base: Value | View, key: string, named: string): Value | View {
  if (!(base instanceof View || base instanceof Map)) return fail(`cannot read ${named} of ${typeName(base)}`);
  const value = base instanceof View ? base.visible(key) : getKey(base, key);
  return value === undefined ? fail(`${named} is missing`) : value;
}
