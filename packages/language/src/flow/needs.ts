import { childrenOf, type Expression, SET_MEMBER, walk, walkOf } from '@stepwell/expressions';

/** Null stands for any element of a list, and for a key that is computed. */
type Key = string | null;

/** A part of a variable: `pages[0].status` is `pages` with the keys `[null, 'status']`. No keys is all of it. */
export interface Need {
  readonly name: string;
  readonly keys: readonly Key[];
}

export type Call = Extract<Expression, { kind: 'call' }>;
type Keys = Need['keys'];

const keyOf = (key: Expression | undefined): Key =>
  key?.kind === 'literal' && typeof key.value === 'string' && !/^\d+$/.test(key.value) ? key.value : null;

const mayBeSame = (one: Key | undefined, other: Key): boolean => (one ?? other) === other || other === null;

/** No variable can have this name. */
const parameterName = (name: string | undefined): string => `=>${name}`;

/** Each arrow function in a pipeline multiplies the needs of those before it. */
const MAX_FOLLOWED_ARROWS = 6;

/** These expressions and all that is inside them. */
export function partsOf(expressions: readonly Expression[]): Expression[] {
  const parts: Expression[] = [];
  for (const expression of expressions) walk(expression, (part) => parts.push(part));
  return parts;
}

/** The parts of variables that go into the part of an expression's value at these keys. */
export function needsOf(expression: Expression | undefined, keys: Keys = []): Need[] {
  if (!expression) return [];
  switch (expression.kind) {
    case 'variable':
      return [{ name: expression.name, keys }];
    case 'parameter':
      return [{ name: parameterName(expression.name), keys }];
    case 'access': {
      const written = expression.keys.map(({ key }) => key);
      return [...needsOf(expression.base, [...written.map(keyOf), ...keys]), ...wholeOf(written)];
    }
    case 'list':
      return expression.elements.flatMap((element) => ofElement(element, keys));
    case 'map':
      return expression.entries.flatMap(([key, value]) => ofEntry(key, value, keys));
    case 'choice':
      return [...needsOf(expression.test), ...needsOf(expression.yes, keys), ...needsOf(expression.no, keys)];
    case 'chain': {
      const givesOperand = expression.rest.every(({ operator }) => ['??', '||', '&&'].includes(operator));
      return childrenOf(expression).flatMap((operand) => needsOf(operand, givesOperand ? keys : []));
    }
    case 'call':
      return ofWalk(expression, keys) ?? ofCall(expression, keys);
    default:
      return wholeOf(childrenOf(expression));
  }
}

/** What a change in place, such as `array.push(report.rows, row)`, puts into the part of its variable at these keys. */
export function needsOfChange(change: Call, keys: Keys): Need[] {
  const place = placeOf(change);
  return place.every((key, at) => mayBeSame(keys[at], key)) ? needsOf(change, keys.slice(place.length)) : [];
}

function placeOf(expression: Expression | undefined): Key[] {
  if (expression?.kind === 'call') return placeOf(expression.args[0]);
  return expression?.kind === 'access'
    ? [...placeOf(expression.base), ...expression.keys.map(({ key }) => keyOf(key))]
    : [];
}

const wholeOf = (expressions: readonly Expression[]): Need[] => expressions.flatMap((one) => needsOf(one));

/** A named key of a list, such as `length`, holds none of its elements. */
function ofElement(element: Expression | undefined, [first, ...rest]: Keys): Need[] {
  return typeof first === 'string' ? [] : needsOf(element, rest);
}

function ofEntry(key: Expression | undefined, value: Expression | undefined, [first, ...rest]: Keys): Need[] {
  const isValueNeeded = first === 'length' ? keyOf(key) === first : mayBeSame(first, keyOf(key));
  return [...needsOf(key), ...(isValueNeeded ? needsOf(value, rest) : [])];
}

/** What an arrow function needs of its parameter is needed of the list's elements. */
function ofWalk(call: Call, keys: Keys): Need[] | undefined {
  const { list, arrow } = walkOf(call) ?? {};
  if (!list || !arrow) return undefined;
  const [element, index] = arrow.parameters.map(parameterName);
  const isFollowed = partsOf([list]).filter(({ kind }) => kind === 'arrow').length < MAX_FOLLOWED_ARROWS;
  const ofBody = (inner: Keys = []): Need[] =>
    needsOf(arrow.body, inner).flatMap((need) => {
      if (need.name === element) return isFollowed ? needsOf(list, [null, ...need.keys]) : [];
      return need.name === index ? [] : need;
    });
  if (!isFollowed) return [...needsOf(list), ...ofBody()];
  switch (call.name) {
    case 'list.map':
      return [...needsOf(list, ['length']), ...(typeof keys[0] === 'string' ? [] : ofBody(keys.slice(1)))];
    case 'list.filter':
    case 'list.sortBy':
      return [...needsOf(list, keys), ...ofBody()];
    case 'list.find':
      return [...needsOf(list, [null, ...keys]), ...ofBody()];
    case 'list.groupBy':
      return [...needsOf(list, keys.slice(1)), ...ofBody()];
    default:
      return [...needsOf(list, ['length']), ...ofBody()];
  }
}

/** Functions that move values about are followed key by key. Any other uses all of its arguments. */
function ofCall({ name, args }: Call, keys: Keys): Need[] {
  const [first, second, third] = args;
  const inner = keys.slice(1);
  switch (name) {
    case 'array.push':
    case 'array.fill':
    case 'list.concat':
    case 'list.prepend':
      return [...needsOf(first, keys), ...ofElement(second, keys)];
    case SET_MEMBER:
    case 'array.set':
    case 'map.put':
      return [...needsOf(first, keys), ...ofEntry(second, third, keys)];
    case 'list.extend':
    case 'map.merge':
    case 'map.mergeNested':
      return [...needsOf(first, keys), ...needsOf(second, keys)];
    case 'list.reverse':
    case 'list.slice':
    case 'list.sort':
    case 'list.unique':
    case 'map.delete':
    case 'map.values':
      return needsOf(first, keys);
    case 'list.chunk':
      return needsOf(first, keys.length > 1 ? inner : keys);
    case 'list.flatten':
      return [...needsOf(first, keys), ...needsOf(first, [null, ...keys])];
    case 'list.pluck':
      return needsOf(first, typeof keys[0] === 'string' ? keys : [null, keyOf(second), ...inner]);
    case 'map.get':
      return [...needsOf(first, [keyOf(second), ...keys]), ...needsOf(second), ...needsOf(third, keys)];
    case 'array.length':
    case 'map.has':
    case 'map.keys':
      return [...needsOf(first, ['length']), ...needsOf(second)];
    default:
      return wholeOf(args);
  }
}
