import type { Form } from './graph/form.ts';
import { Numeral } from './values/numeral.ts';
import type { Scalar } from './values/value.ts';

export const UNARY_OPERATORS = ['!', '-', '+'] as const;
export const BINARY_OPERATORS = [
  ...['||', '&&', '??'],
  ...['==', '!=', '===', '!==', '<', '<=', '>', '>='],
  ...['+', '-', '*', '/', '%', '**'],
] as const;

export type UnaryOperator = (typeof UNARY_OPERATORS)[number];
export type BinaryOperator = (typeof BINARY_OPERATORS)[number];

/**
 * A parsed expression: plain JSON, stored as part of a Program. Runs of operators and of keys are flat lists, so that
 * a long expression is not a deep one.
 */
export type Expression =
  | { readonly kind: 'literal'; readonly value: Scalar }
  | { readonly kind: 'variable'; readonly name: string }
  /** A name that an arrow function around it gives. It is no variable, and hides one of the same name. */
  | { readonly kind: 'parameter'; readonly name: string }
  /** Only as the second argument of a function that walks a list. Its parameters name the element and its index. */
  | { readonly kind: 'arrow'; readonly parameters: readonly string[]; readonly body: Expression }
  | { readonly kind: 'list'; readonly elements: readonly Expression[] }
  | { readonly kind: 'map'; readonly entries: readonly (readonly [key: Expression, value: Expression])[] }
  | { readonly kind: 'template'; readonly parts: readonly Expression[] }
  | { readonly kind: 'access'; readonly base: Expression; readonly keys: readonly AccessKey[] }
  | { readonly kind: 'unary'; readonly operator: UnaryOperator; readonly operand: Expression }
  | { readonly kind: 'chain'; readonly first: Expression; readonly rest: readonly Link[] }
  | { readonly kind: 'choice'; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Expression[];
      /** The function changes the variable that its first argument names, instead of a copy. */
      readonly inPlace?: true;
    }
  | {
      /** Text of a graph file. Its form reaches the outside only through the bindings, by their position. */
      readonly kind: 'graph';
      readonly form: Form;
      readonly bindings: readonly (readonly [name: string, value: Expression])[];
    };

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export interface AccessKey {
  readonly key: Expression;
  readonly optional?: true;
}

/** Applied to the value so far, from left to right. */
export interface Link {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

/** The function that gives a numeral, which a Program's JSON could not hold. No expression can spell this name. */
export const NUMERAL = 'a numeral';

export function literal(value: Scalar | Numeral): Expression {
  if (value instanceof Numeral) return { kind: 'call', name: NUMERAL, args: [literal(value.text)] };
  return { kind: 'literal', value };
}

/** The expression with each of its direct parts replaced, in the order in which they are written. */
export function mapChildren(expression: Expression, change: (child: Expression) => Expression): Expression {
  const each = (children: readonly Expression[]): Expression[] => children.map((child) => change(child));
  switch (expression.kind) {
    case 'literal':
    case 'variable':
    case 'parameter':
      return expression;
    case 'arrow':
      return { ...expression, body: change(expression.body) };
    case 'list':
      return { ...expression, elements: each(expression.elements) };
    case 'map':
      return { ...expression, entries: expression.entries.map(([key, value]) => [change(key), change(value)]) };
    case 'template':
      return { ...expression, parts: each(expression.parts) };
    case 'access':
      return {
        ...expression,
        base: change(expression.base),
        keys: expression.keys.map((one) => ({ ...one, key: change(one.key) })),
      };
    case 'unary':
      return { ...expression, operand: change(expression.operand) };
    case 'chain':
      return {
        ...expression,
        first: change(expression.first),
        rest: expression.rest.map((link) => ({ ...link, operand: change(link.operand) })),
      };
    case 'choice':
      return { ...expression, test: change(expression.test), yes: change(expression.yes), no: change(expression.no) };
    case 'call':
      return { ...expression, args: each(expression.args) };
    case 'graph':
      return { ...expression, bindings: expression.bindings.map(([name, value]) => [name, change(value)]) };
  }
}

export function childrenOf(expression: Expression): Expression[] {
  const children: Expression[] = [];
  mapChildren(expression, (child) => {
    children.push(child);
    return child;
  });
  return children;
}

/** Visits an expression and all its parts, outermost first. */
export function walk(expression: Expression, visit: (part: Expression) => void): void {
  visit(expression);
  for (const child of childrenOf(expression)) walk(child, visit);
}

/** The variable that an expression such as `a`, `a.b[0]` or `array.push(a, 1)` is a part of. */
export function rootVariable(expression: Expression): string | undefined {
  if (expression.kind === 'variable') return expression.name;
  if (expression.kind === 'access') return rootVariable(expression.base);
  if (expression.kind === 'call' && expression.inPlace && expression.args[0]) return rootVariable(expression.args[0]);
  return undefined;
}

/** The list and the arrow function of a call such as `list.map(rows, row => row.id)`. */
export function walkOf(expression: Expression): { list: Expression; arrow: ExpressionOf<'arrow'> } | undefined {
  const [list, arrow] = expression.kind === 'call' ? expression.args : [];
  return list && arrow?.kind === 'arrow' ? { list, arrow } : undefined;
}

/** The parameters that a part of an expression reads from arrow functions around it. */
export function freeParameters(expression: Expression): string[] {
  if (expression.kind === 'parameter') return [expression.name];
  const names = childrenOf(expression).flatMap(freeParameters);
  return expression.kind === 'arrow' ? names.filter((name) => !expression.parameters.includes(name)) : names;
}
