import { member, toKey } from './access.ts';
import { NEW_LIST, NEW_MAP, spendOnCall, spendOnNumber, spendOnOperator } from './arrows/costs.ts';
import { Arrows, Frame } from './arrows/frame.ts';
import { type Expression, type ExpressionOf, rootVariable } from './ast.ts';
import { ValueError } from './errors.ts';
import { type EditingFunction, type Environment, readArguments, type WalkingFunction } from './functions/define.ts';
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

/** Where a part of an expression is computed. */
interface Context {
  readonly scope: Scope;
  /** Made for the first arrow function. */
  arrows?: Arrows;
  /** Only inside an arrow function, where all work is counted. */
  readonly frame?: Frame;
  /** The variables that an arrow function has read. They cannot change under it, and some are slow to make. */
  readonly known?: Map<string, Value>;
}

/** The result may share parts with variables: copy it before keeping it. */
export function evaluate(expression: Expression, scope: Scope): Value {
  scope.pace?.();
  return compute(expression, { scope });
}

function compute(expression: Expression, context: Context): Value {
  const { scope, frame } = context;
  const work = frame?.work;
  work?.spend(1);
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'variable':
      return readVariable(expression.name, scope, context.known);
    case 'parameter':
      return (frame as Frame).parameter(expression.name);
    case 'list':
      work?.spend(NEW_LIST);
      return computeAll(expression.elements, context);
    case 'map':
      work?.spend(NEW_MAP);
      return mapFrom(expression.entries.map(([key, one]) => [String(computeKey(key, context)), compute(one, context)]));
    case 'template':
      return joinText(computeAll(expression.parts, context), '', scope.limits);
    case 'access':
      return access(expression, context);
    case 'unary': {
      const operand = compute(expression.operand, context);
      if (work && expression.operator !== '!') spendOnNumber(work, operand);
      return UNARY[expression.operator](operand);
    }
    case 'chain':
      return chain(expression, context);
    case 'choice':
      return compute(compute(expression.test, context) ? expression.yes : expression.no, context);
    case 'call':
      return call(expression, context);
    case 'arrow':
      throw new Error('the parser leaves an arrow function only where a function takes it');
    case 'graph':
      scope.pace?.();
      return evaluateGraph(expression, scope, evaluate);
  }
}

function computeAll(expressions: readonly Expression[], context: Context): Value[] {
  return expressions.map((expression) => compute(expression, context));
}

function computeKey(expression: Expression, context: Context): Key {
  const key = toKey(expression.kind === 'literal' ? expression.value : compute(expression, context));
  context.frame?.work.spendOn(key);
  return key;
}

function readVariable(name: string, scope: Scope, known?: Map<string, Value>): Value {
  if (known?.has(name)) return known.get(name) ?? null;
  const value = scope.read(name);
  if (value === undefined) throw new ValueError(`the variable "${name}" has not been set`);
  known?.set(name, value);
  return value;
}

function access({ base, keys }: ExpressionOf<'access'>, context: Context): Value {
  let value = compute(base, context);
  for (const { key, optional } of keys) {
    if (optional && value === null) return null;
    value = member(value, computeKey(key, context));
  }
  return value;
}

function chain({ first, rest }: ExpressionOf<'chain'>, context: Context): Value {
  const work = context.frame?.work;
  let value = compute(first, context);
  for (const { operator, operand } of rest) {
    // An operand that is skipped costs something too.
    work?.spend(0.25);
    if (operator === '&&') value &&= compute(operand, context);
    else if (operator === '||') value ||= compute(operand, context);
    else if (operator === '??') value ??= compute(operand, context);
    else {
      const right = compute(operand, context);
      if (work) spendOnOperator(work, operator, value, right);
      value = BINARY[operator](value, right, context.scope.limits);
      if (operator === '**') work?.spendOn(value);
    }
  }
  return value;
}

function call(expression: ExpressionOf<'call'>, context: Context): Value {
  const { scope, frame } = context;
  if (rootVariable(expression) !== undefined) return readPlace(locate(expression, context), scope);
  const { name } = expression;
  const definition = FUNCTIONS.get(name);
  if (!definition) throw new ValueError(`there is no function "${name}"`);
  if ('walk' in definition) return walkList(expression, definition, context);
  const args = readArguments(name, definition, computeAll(expression.args, context));
  if (!frame) scope.pace?.();
  const apply = (): Value =>
    'compute' in definition ? definition.compute(args, frame ?? scope) : editCopy(definition, args, scope);
  return frame ? spendOnCall(frame.work, name, args, apply) : apply();
}

function editCopy(definition: EditingFunction, args: Value[], environment: Environment): Value {
  const original = args[0] as Value[] | ValueMap;
  const result = Array.isArray(original) ? original.slice() : new Map(original);
  for (const edit of definition.edits(args, environment)) applyEdit(result, edit);
  return result;
}

function walkList({ name, args }: ExpressionOf<'call'>, definition: WalkingFunction, context: Context): Value {
  const { scope, frame: outer, known = new Map<string, Value>() } = context;
  const [source, { parameters, body }] = args as [Expression, ExpressionOf<'arrow'>];
  const [list] = readArguments(name, definition, [compute(source, context)]);
  if (!outer) scope.pace?.();
  context.arrows ??= new Arrows(scope);
  const { arrows } = context;
  arrows.work.spend(NEW_MAP);
  const arrow = (element: Value, index: number): Value => {
    arrows.work.spend(1);
    return compute(body, { scope, arrows, known, frame: new Frame(arrows, outer, parameters, element, index) });
  };
  return definition.walk(list as Value[], arrow, arrows.work, scope.limits);
}

/** Finds the place that an expression with a root variable stands for, making its in-place changes on the way. */
function locate(expression: Expression, context: Context): Place {
  if (expression.kind === 'variable') return { name: expression.name, path: [] };
  if (expression.kind === 'access') {
    const { name, path } = locate(expression.base, context);
    return { name, path: [...path, ...expression.keys.map(({ key }) => computeKey(key, context))] };
  }
  const { scope } = context;
  const { name, args } = expression as ExpressionOf<'call'>;
  const definition = FUNCTIONS.get(name) as EditingFunction;
  const place = locate(args[0] as Expression, context);
  const others = computeAll(args.slice(1), context);
  const values = readArguments(name, definition, [readPlace(place, scope), ...others]);
  scope.edit(place, definition.edits(values, scope));
  return place;
}

function readPlace({ name, path }: Place, scope: Scope): Value {
  return path.reduce(member, readVariable(name, scope));
}
