// Which parts of a round's row reach each call's arguments, directly or through other steps of the round.
import { childrenOf, type Expression, rootVariable } from '@stepwell/expressions';
import type { Path, Step } from '@stepwell/language';

/** A variable and the keys after it, each followed by a line end, so that a part starts with every part that it is in. */
type Part = string;

/**
 * Gives a function that says whether the call `source` is told all that the call `effect` is told of the row. Two rows that
 * could swap the source's results are then alike to the effect. `rows` are the variables that hold a round's row.
 */
export function toldOfRows(inside: readonly Step[], rows: readonly string[]): (source: Path, effect: Path) => boolean {
  const [derived, ofCalls] = [new Map<string | undefined, Set<Part>>(), new Map<Path, Set<Part>>()];
  const partsOf = (expression: Expression): Part[] => {
    const { base, keys } = expression.kind === 'access' ? expression : { base: expression, keys: [] };
    if (base.kind !== 'variable') return childrenOf(expression).flatMap(partsOf);
    if (rows.includes(base.name)) return [[base.name, ...keys.map(({ key }) => JSON.stringify(key)), ''].join('\n')];
    return [...(derived.get(base.name) ?? []), ...keys.flatMap(({ key }) => partsOf(key))];
  };
  let hasGrown = true;
  const add = <Key>(all: Map<Key, Set<Part>>, key: Key, from: readonly Expression[]): void => {
    const [had, parts] = [all.get(key)?.size ?? 0, new Set([...(all.get(key) ?? []), ...from.flatMap(partsOf)])];
    hasGrown ||= parts.size > had;
    all.set(key, parts);
  };
  while (hasGrown) {
    hasGrown = false;
    for (const step of inside) {
      if (step.kind === 'call') {
        const given = [step.args, ...(step.operands ?? [])];
        add(ofCalls, step.path, given);
        add(derived, step.result, given);
      }
      if ('over' in step && step.over) add(derived, step.over.as, [step.over.list]);
      for (const { target, value } of step.kind === 'assign' ? step.assignments : [])
        add(derived, target ?? rootVariable(value), [value]);
    }
  }
  return (source, effect) => {
    const told = [...(ofCalls.get(source) ?? [])];
    return (
      told.length > 0 && [...(ofCalls.get(effect) ?? [])].every((part) => told.some((one) => part.startsWith(one)))
    );
  };
}
