import { type Expression, rootVariable, walk } from '@stepwell/expressions';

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
