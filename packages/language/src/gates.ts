import { type Expression, literal } from '@stepwell/expressions';
import { LOCK, THROTTLE } from './keys/common.ts';
import type { Guard } from './program.ts';
import type { Fields } from './source/fields.ts';
import type { Node } from './source/tree.ts';

/** Compiles a key in the style's own way. */
type ReadKey = (node: Node) => Expression;

function keyOf({ diagnostics }: Fields, node: Node | undefined, readKey: ReadKey): Expression {
  if (node?.kind === 'scalar' && node.value !== '' && ['string', 'number'].includes(typeof node.value))
    return readKey(node);
  if (node) diagnostics.error(node.offset, 'a key is one name, such as deploy-production');
  return literal('');
}

export function readThrottle(step: Fields, readKey: ReadKey): Guard['throttle'] {
  const throttle = step.map('throttle')?.only(THROTTLE);
  return throttle && { key: keyOf(step, throttle.node('key'), readKey), intervalMs: throttle.intervalMs('rate') ?? 1 };
}

/** `lock: KEY` is short for `lock: {key: KEY}`. */
export function readLock(step: Fields, readKey: ReadKey): Guard['lock'] {
  const node = step.node('lock');
  if (node?.kind !== 'map') return node && { key: keyOf(step, node, readKey), limit: 1 };
  const lock = step.map('lock')?.only(LOCK);
  return {
    key: keyOf(step, lock?.node('key'), readKey),
    limit: (lock && LOCK.read(lock, 'limit')) ?? 1,
    timeoutMs: lock?.durationMs('timeout'),
  };
}

export function readGates(step: Fields, readKey: ReadKey): Pick<Guard, 'throttle' | 'lock'> {
  return { throttle: readThrottle(step, readKey), lock: readLock(step, readKey) };
}

/** Undefined where it would guard nothing. */
export function guardOf(guard: Guard): Guard | undefined {
  return Object.values(guard).some((part) => part !== undefined) ? guard : undefined;
}
