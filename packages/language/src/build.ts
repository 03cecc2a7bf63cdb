// Shorthands for the expressions and the steps that a compiler itself writes.
import {
  DEFAULT_LIMITS,
  type Expression,
  literal,
  mapChildren,
  parseTemplate,
  type Scalar,
} from '@stepwell/expressions';
import type { Instruction } from './program.ts';

export type Arguments = Readonly<Record<string, Expression | undefined>>;

export function mapOf(entries: Arguments): Expression {
  return {
    kind: 'map',
    entries: Object.entries(entries).flatMap(([key, value]) => (value ? [[literal(key), value] as const] : [])),
  };
}

export const variable = (name: string): Expression => ({ kind: 'variable', name });

export const listOf = (elements: readonly Expression[]): Expression => ({ kind: 'list', elements });

export const textsOf = (texts: readonly string[]): Expression => listOf(texts.map(literal));

export const constant = (value: Scalar | undefined): Expression | undefined =>
  value === undefined ? undefined : literal(value);

export const apply = (name: string, ...args: Expression[]): Expression => ({ kind: 'call', name, args });

export function entryOf(base: Expression, key: string): Expression {
  return { kind: 'access', base, keys: [{ key: literal(key), optional: true }] };
}

export function joined(...parts: (string | Expression)[]): Expression {
  return { kind: 'template', parts: parts.map((part) => (typeof part === 'string' ? literal(part) : part)) };
}

export function choice(test: Expression, yes: Expression, no: Expression): Expression {
  return { kind: 'choice', test, yes, no };
}

export function either(first: Expression, operand: Expression): Expression {
  return { kind: 'chain', first, rest: [{ operator: '||', operand }] };
}

/** An expression of the flow language. `source` is always the compiler's own text, never a file's. */
export function code(source: string): Expression {
  return parseTemplate(`\${${source}}`, DEFAULT_LIMITS).expression;
}

export function assign(values: Arguments): Instruction {
  const assignments = Object.entries(values).flatMap(([target, value]) => (value ? { target, value } : []));
  return { kind: 'assign', assignments };
}

/** The expression with other variables, or other expressions, in the place of some of its variables. */
export function renamed(expression: Expression, names: Readonly<Record<string, string | Expression>>): Expression {
  if (expression.kind !== 'variable') return mapChildren(expression, (part) => renamed(part, names));
  const other = Object.hasOwn(names, expression.name) ? names[expression.name] : undefined;
  return typeof other === 'string' ? variable(other) : (other ?? expression);
}
