import { member, toKey } from './access.ts';
import { type Expression, type ExpressionOf, rootVariable } from './ast.ts';
import { ValueError } from './errors.ts';
import { type EditingFunction, type Environment, readArguments } from './functions/define.ts';
import { FUNCTIONS } from './functions/index.ts';
import { evaluateGraph } from './graph/evaluate.ts';
import { BINARY, UNARY } from './operators.ts';
import { applyEdit, type Edit, type Key } from './values/edit.ts';
import { mapFrom } from './values/keys.ts';
import { joinText } from './values/text.ts';
import type { Value, ValueMap } from './values/value.ts';

/** A variable, or a part of one. */
export interface Place {
  readonly name: string;
  readonly path: readonly Key[];
}

/** All that an expression can reach. */
export interface Scope extends Environment {
  read(name: string): Value | undefined;
  /** Changes the list or map at a place, so that the owner of the variables can store the change alone. */
  edit(place: Place, edits: readonly Edit[]): void;
  /** Hears of a failure that a graph expression went on from. The message holds no value. */
  note?(message: string): void;
}

/** The result may share parts with variables: copy it before keeping it. */
export function evaluate(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'variable':
      return readVariable(expression.name, scope);
    case 'list':
      return evaluateAll(expression.elements, scope);
    case 'map':
      return mapFrom(
        expression.entries.map(([key, one]) => [String(toKey(evaluate(key, scope))), evaluate(one, scope)]),
      );
    case 'template':
      return joinText(evaluateAll(expression.parts, scope), '', scope.limits);
    case 'access':
      return access(expression, scope);
    case 'unary':
      return UNARY[expression.operator](evaluate(expression.operand, scope));
    case 'chain':
      return chain(expression, scope);
    case 'choice':
      return evaluate(evaluate(expression.test, scope) ? expression.yes : expression.no, scope);
    case 'call':
      return call(expression, scope);
    case 'graph':
      return evaluateGraph(expression, scope, evaluate);
  }
}

function evaluateAll(expressions: readonly Expression[], scope: Scope): Value[] {
  return expressions.map((expression) => evaluate(expression, scope));
}

function readVariable(name: string, scope: Scope): Value {
  const value = scope.read(name);
  if (value === undefined) throw new ValueError(`the variable "${name}" has not been set`);
  return value;
}

function access({ base, keys }: ExpressionOf<'access'>, scope: Scope): Value {
  let value = evaluate(base, scope);
  for (const { key, optional } of keys) {
    if (optional && value === null) return null;
    value = member(value, toKey(evaluate(key, scope)));
  }
  return value;
}

function chain({ first, rest }: ExpressionOf<'chain'>, scope: Scope): Value {
  let value = evaluate(first, scope);
  for (const { operator, operand } of rest) {
    if (operator === '&&') value &&= evaluate(operand, scope);
    else if (operator === '||') value ||= evaluate(operand, scope);
    else if (operator === '??') value ??= evaluate(operand, scope);
    else value = BINARY[operator](value, evaluate(operand, scope), scope.limits);
  }
  return value;
}

function call(expression: ExpressionOf<'call'>, scope: Scope): Value {
  if (rootVariable(expression) !== undefined) return readPlace(locate(expression, scope), scope);
  const { name } = expression;
  const definition = FUNCTIONS.get(name);
  if (!definition) throw new ValueError(`there is no function "${name}"`);
  const args = readArguments(name, definition, evaluateAll(expression.args, scope));
  if ('compute' in definition) return definition.compute(args, scope);

  const original = args[0] as Value[] | ValueMap;
  const result = Array.isArray(original) ? original.slice() : new Map(original);
  for (const edit of definition.edits(args, scope)) applyEdit(result, edit);
  return result;
}

/** Finds the place that an expression with a root variable stands for, making its in-place changes on the way. */
function locate(expression: Expression, scope: Scope): Place {
  if (expression.kind === 'variable') return { name: expression.name, path: [] };
  if (expression.kind === 'access') {
    const { name, path } = locate(expression.base, scope);
    return { name, path: [...path, ...expression.keys.map(({ key }) => toKey(evaluate(key, scope)))] };
  }
  const { name, args } = expression as ExpressionOf<'call'>;
  const definition = FUNCTIONS.get(name) as EditingFunction;
  const place = locate(args[0] as Expression, scope);
  const others = evaluateAll(args.slice(1), scope);
  const values = readArguments(name, definition, [readPlace(place, scope), ...others]);
  scope.edit(place, definition.edits(values, scope));
  return place;
}

function readPlace({ name, path }: Place, scope: Scope): Value {
  return path.reduce(member, readVariable(name, scope));
}
