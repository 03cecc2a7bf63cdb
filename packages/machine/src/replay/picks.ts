import { childrenOf, type Expression, freeParameters, rootVariable, walk, walkOf } from '@stepwell/expressions';
import type { Step } from '@stepwell/language';

/** An expression takes a part of the variable `from`, at a position that it computes from the variables `by`. */
export interface Picking {
  readonly from: string;
  readonly by: readonly string[];
}

export function variablesIn(expression: Expression): string[] {
  const names: string[] = [];
  walk(expression, (part) => {
    if (part.kind === 'variable') names.push(part.name);
  });
  return names;
}

/** Text is a map's key, which stays with its value. */
function isText(key: Expression): boolean {
  if (key.kind === 'chain') return isText(key.first);
  return key.kind === 'template' || (key.kind === 'literal' && typeof key.value === 'string');
}

/** For each parameter of the arrow functions around a part, the variables that its list is made of. */
type Origins = ReadonlyMap<string, readonly string[]>;

function sourcesOf(expression: Expression, origins: Origins): string[] {
  return [...variablesIn(expression), ...freeParameters(expression).flatMap((name) => origins.get(name) ?? [])];
}

/** Whether an arrow function reads its index, as in `list.filter(rows, (row, at) => at < n)`. */
function readsIndex(part: Expression): boolean {
  const { parameters = [], body } = walkOf(part)?.arrow ?? {};
  return body !== undefined && freeParameters(body).some((name) => name === parameters[1]);
}

const isCutting = (part: Expression): boolean =>
  (part.kind === 'call' && part.name === 'list.slice') || readsIndex(part);

function holderOf(list: Expression, origins: Origins): string | undefined {
  if (list.kind === 'access') return holderOf(list.base, origins);
  return list.kind === 'parameter' ? origins.get(list.name)?.[0] : rootVariable(list);
}

export function pickOf(part: Expression, origins: Origins = new Map()): Picking | undefined {
  const [list, ...positions] =
    part.kind === 'access' ? [part.base, ...part.keys.map(({ key }) => key)] : isCutting(part) ? childrenOf(part) : [];
  const from = list && holderOf(list, origins);
  const by = positions
    .flatMap((position) => (isText(position) ? [] : sourcesOf(position, origins)))
    .filter((name) => name !== from);
  return from !== undefined && (by.length > 0 || part.kind === 'call') ? { from, by } : undefined;
}

/** The picks of all its parts. `list.map(array.range(i, i + 10), at => rows[at])` picks from `rows` by `i`. */
export function picksIn(expression: Expression, origins: Origins = new Map()): [Expression, Picking][] {
  const { list, arrow } = walkOf(expression) ?? {};
  const inner = (child: Expression): Origins =>
    list && child === arrow
      ? new Map([
          ...origins,
          ...arrow.parameters.map((name) => [name, [...new Set(sourcesOf(list, origins))]] as const),
        ])
      : origins;
  const picks = childrenOf(expression).flatMap((child) => picksIn(child, inner(child)));
  const own = pickOf(expression, origins);
  return own ? [[expression, own], ...picks] : picks;
}

/** Whether the expression takes anything from a list by its position. */
export function picksByPosition(expression: Expression): boolean {
  const isPick =
    (expression.kind === 'access' && expression.keys.some(({ key }) => !isText(key))) || isCutting(expression);
  return isPick || childrenOf(expression).some(picksByPosition);
}

/** Whether a fan-out's keys name its rows. `row-${i}` names only a place, unlike `${rows[i].id}`. */
export function hasRowKeys(step: Step | undefined): boolean {
  const over = step?.kind === 'fork' ? step.over : undefined;
  if (!over?.key) return false;
  const places = [over.index, over.list.kind === 'call' && over.list.name === 'array.range' && over.as];
  const readsPlace = (part: Expression): boolean =>
    part.kind === 'variable'
      ? places.includes(part.name)
      : (part.kind === 'access' ? [part.base] : childrenOf(part)).some(readsPlace);
  return !readsPlace(over.key);
}
