import type jsep from 'jsep';
import { type AccessKey, BINARY_OPERATORS, type Expression, type Link, literal, UNARY_OPERATORS } from './ast.ts';
import { ParseError, ValueError, wrongCountMessage } from './errors.ts';
import type { FunctionDefinition } from './functions/define.ts';
import { FUNCTIONS } from './functions/index.ts';
import { WALKING_FUNCTIONS } from './functions/walks.ts';
import type { Node } from './parser.ts';
import { suggest } from './suggest.ts';
import { DECIMAL } from './values/decimal.ts';
import { exactNumber } from './values/numeral.ts';

const MAX_DEPTH = 128;

/** What to write in place of the JavaScript that people try first. */
const INSTEAD = new Map([
  ...['parseInt', 'parseFloat', 'Number', 'int', 'double'].map((name) => [name, '+value'] as const),
  ...['String', 'string', 'str', 'toString'].map((name) => [name, 'text.from(value)'] as const),
  ['len', 'value.length'],
  ['default', 'value ?? other'],
  ...Object.keys(WALKING_FUNCTIONS).map((name) => [name.slice('list.'.length), `${name}(list, x => …)`] as const),
  ['JSON.parse', 'json.decode(text)'],
  ['JSON.stringify', 'json.encode(value)'],
]);

/** Turns jsep's tree into an Expression, and refuses all that the language does not have. */
export class Converter {
  /** Where each variable is read, for messages. */
  readonly variableOffsets = new Map<Expression, number>();

  constructor(private readonly offsets: WeakMap<jsep.Expression, number>) {}

  /** `parameters` are those of the arrow functions around it. */
  convert(parsed: jsep.Expression, outerOffset: number, depth = 0, parameters: readonly string[] = []): Expression {
    const node = parsed as Node;
    const offset = this.offsets.get(node) ?? outerOffset;
    if (depth > MAX_DEPTH) throw new ParseError('the expression is nested too deeply', offset);
    const inner = (child: jsep.Expression): Expression => this.convert(child, offset, depth + 1, parameters);

    switch (node.type) {
      case 'Literal':
        return toLiteral(node, offset);
      case 'Identifier': {
        if (parameters.includes(node.name)) return { kind: 'parameter', name: node.name };
        const variable: Expression = { kind: 'variable', name: node.name };
        this.variableOffsets.set(variable, offset);
        return variable;
      }
      case 'ArrayExpression':
        return { kind: 'list', elements: node.elements.filter((element) => element !== null).map(inner) };
      case 'Map': {
        const values = node.values.map(inner);
        return { kind: 'map', entries: node.keys.map((key, index) => [inner(key), values[index] ?? literal(null)]) };
      }
      case 'ConditionalExpression':
        return { kind: 'choice', test: inner(node.test), yes: inner(node.consequent), no: inner(node.alternate) };
      case 'UnaryExpression':
        return {
          kind: 'unary',
          operator: known(UNARY_OPERATORS, node.operator, offset),
          operand: inner(node.argument),
        };
      case 'BinaryExpression': {
        const rest: Link[] = [];
        let left: Node = node;
        for (; left.type === 'BinaryExpression'; left = left.left as Node) {
          rest.push({ operator: known(BINARY_OPERATORS, left.operator, offset), operand: inner(left.right) });
        }
        return { kind: 'chain', first: inner(left), rest: rest.reverse() };
      }
      case 'MemberExpression': {
        const keys: AccessKey[] = [];
        let base: Node = node;
        for (; base.type === 'MemberExpression'; base = base.object as Node) {
          const key = base.computed ? inner(base.property) : literal(String(base.property.name));
          keys.push(base.optional ? { key, optional: true } : { key });
        }
        return { kind: 'access', base: inner(base), keys: keys.reverse() };
      }
      case 'CallExpression': {
        const args = (node.arguments as Node[]).map((arg): Expression => {
          if (arg.type !== 'Arrow') return inner(arg);
          const body = this.convert(arg.body, offset, depth + 1, [...parameters, ...arg.parameters]);
          return { kind: 'arrow', parameters: arg.parameters, body };
        });
        return toCall(node.callee as Node, args, offset, parameters.length > 0);
      }
      case 'Arrow':
        throw misplacedArrow(offset, 'to compare, write >=');
      default:
        throw new ParseError('"this" is not part of the language', offset);
    }
  }
}

function known<Operator extends string>(operators: readonly Operator[], written: string, offset: number): Operator {
  const operator = operators.find((candidate) => candidate === written);
  if (operator) return operator;
  const hint = written === '|' || written === '&' ? `did you mean "${written}${written}"?` : undefined;
  throw new ParseError(`there is no operator "${written}"`, offset, hint);
}

function toLiteral({ value, raw }: jsep.Literal, offset: number): Expression {
  if (typeof value !== 'number') return literal(value instanceof RegExp ? raw : value);
  if (!Number.isFinite(value) && /e/i.test(raw)) throw new ParseError(`the number ${raw} is too large`, offset);
  return literal(DECIMAL.test(raw) ? exactNumber(raw) : value);
}

function misplacedArrow(offset: number, hint?: string): ParseError {
  const names = Object.keys(WALKING_FUNCTIONS).join(', ');
  return new ParseError(`an arrow function can only be the second argument of one of ${names}`, offset, hint);
}

/** Refuses what can be seen to be wrong without computing anything. */
function checkArguments(name: string, definition: FunctionDefinition, args: Expression[], offset: number): void {
  const most = definition.parameters.length;
  const least = definition.parameters.filter((parameter) => !parameter.endsWith('?')).length;
  if (args.length < least || args.length > most) {
    throw new ParseError(wrongCountMessage(name, least, most, args.length), offset);
  }
  for (const [at, arg] of args.entries()) {
    const takesArrow = definition.parameters[at] === 'arrow';
    if (arg.kind === 'arrow' && !takesArrow)
      throw misplacedArrow(offset, name === 'list.sort' ? 'did you mean "list.sortBy"?' : undefined);
    if (arg.kind !== 'arrow' && takesArrow)
      throw new ParseError(`${name} needs an arrow function as argument 2`, offset, `write ${name}(list, x => …)`);
    if (!('checks' in definition) || arg.kind !== 'literal' || typeof arg.value !== 'string') continue;
    try {
      definition.checks?.[at]?.(arg.value);
    } catch (error) {
      throw error instanceof ValueError ? new ParseError(error.message, offset) : error;
    }
  }
}

/** Functions are found by their written name, apart from variables, so no value can ever be called. */
function toCall(callee: Node, args: Expression[], offset: number, isInArrow: boolean): Expression {
  const isMember = callee.type === 'MemberExpression' && !callee.computed;
  const last = String((isMember ? callee.property.name : callee.name) ?? '');
  const name = isMember && callee.object.name ? `${callee.object.name}.${last}` : last;
  const definition = FUNCTIONS.get(name);
  if (!definition) {
    const names = [...FUNCTIONS.keys()];
    const namesake = names.find((candidate) => candidate.endsWith(`.${last}`));
    const instead = INSTEAD.get(name) ?? INSTEAD.get(last);
    const hint = instead ? `write ${instead}` : (suggest(name, names) ?? (namesake && `did you mean "${namesake}"?`));
    throw new ParseError(name ? `there is no function "${name}"` : 'only functions can be called', offset, hint);
  }
  checkArguments(name, definition, args, offset);
  const alwaysInPlace = 'edits' in definition && definition.alwaysInPlace;
  if (alwaysInPlace && isInArrow) {
    const hint = 'use what list.map or list.filter gives, or a "for" loop';
    throw new ParseError(`${name} changes its list in place, which an arrow function cannot do`, offset, hint);
  }
  return alwaysInPlace ? { kind: 'call', name, args, inPlace: true } : { kind: 'call', name, args };
}
