import { childrenOf, type Expression, rootVariable, walk } from '@stepwell/expressions';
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

export function pickOf(part: Expression): Picking | undefined {
  const [list, ...positions] =
    part.kind === 'access'
      ? [part.base, ...part.keys.map(({ key }) => key)]
      : part.kind === 'call' && part.name === 'list.slice'
        ? part.args
        : [];
  const from = list && rootVariable(list);
  const by = positions
    .flatMap((position) => (isText(position) ? [] : variablesIn(position)))
    .filter((name) => name !== from);
  return from !== undefined && (by.length > 0 || part.kind === 'call') ? { from, by } : undefined;
}

/** Whether the expression takes anything from a list by its position. */
export function picksByPosition(expression: Expression): boolean {
  const isPick =
    (expression.kind === 'access' && expression.keys.some(({ key }) => !isText(key))) ||
    (expression.kind === 'call' && expression.name === 'list.slice');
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
