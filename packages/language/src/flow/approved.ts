// A tool's arguments are computed before their approval, so that the call gets just what was shown. Only the call can read a
// secret or its key, so an argument that does is split: its other parts are computed early, and the call puts it together.
import { type Expression, freeParameters, literal, mapChildren } from '@stepwell/expressions';
import { apply, joined } from '../build.ts';
import { EFFECT_NAMES } from './context.ts';
import { partsOf } from './needs.ts';

export const reads = (expression: Expression, names: readonly string[]): boolean =>
  partsOf([expression]).some((part) => part.kind === 'variable' && names.includes(part.name));

/** A variable, or one of the model's arguments. */
const isPlainRead = (part: Expression): boolean =>
  part.kind === 'variable' ||
  (part.kind === 'access' && part.base.kind === 'variable' && part.base.name === 'input' && part.keys.length === 1);

export interface Split {
  /** What is computed before the approval, into the list `stored`. */
  readonly parts: readonly Expression[];
  /** The value for the call, and for the approver. Of the run's variables, both read only that list. */
  readonly sent: Expression;
  readonly shown: Expression;
}

export function splitLate(value: Expression, stored: Expression): Split {
  const parts: Expression[] = [];
  const at = (index: number): Expression => ({ kind: 'access', base: stored, keys: [{ key: literal(index) }] });
  const store = (part: Expression): Expression => at(parts.push(part) - 1);
  // A part that may never be evaluated could fail if it were, so only what it reads is stored.
  const within = (part: Expression, isConditional = false): Expression => {
    if (part.kind === 'literal') return part;
    const isLate = reads(part, EFFECT_NAMES) || part.kind === 'arrow' || freeParameters(part).length > 0;
    if (!isLate && (!isConditional || isPlainRead(part))) return store(part);
    const skips = ['choice', 'chain', 'arrow'].includes(part.kind);
    return mapChildren(part, (child) => within(child, isConditional || skips));
  };
  const split = (part: Expression): Omit<Split, 'parts'> => {
    if (!reads(part, EFFECT_NAMES)) {
      const early = store(part);
      return { sent: early, shown: early };
    }
    if (part.kind === 'map' || part.kind === 'list' || part.kind === 'template') {
      const keys = part.kind === 'map' ? part.entries.map(([key]) => key) : [];
      const shown: Expression[] = [];
      const sent = mapChildren(part, (child) => {
        const inner = child.kind === 'literal' && keys.includes(child) ? { sent: child, shown: child } : split(child);
        shown.push(inner.shown);
        return inner.sent;
      });
      return { sent, shown: mapChildren(part, () => shown.shift() as Expression) };
    }
    const from = parts.length;
    const sent = within(part);
    const given = parts.flatMap((one, index) => (index >= from && reads(one, ['input']) ? at(index) : []));
    const sources = given.flatMap((one) => [' ', apply('json.encode', one)]);
    return { sent, shown: given.length > 0 ? joined('*** computed from', ...sources) : literal('***') };
  };
  return { ...split(value), parts };
}
