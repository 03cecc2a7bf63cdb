import { childrenOf, type Expression, encode, evaluate, type Scope, ValueError } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import { digest } from '../replay/digest.ts';
import { type Branch, type Frame, ROOT } from '../state/branch.ts';

const digests = new WeakMap<Frame, Map<Expression, string>>();

/**
 * A digest of the outer values that a batch's call reads, so that an onward pass sees when they make it another effect.
 * None of them is shared, so it holds for the whole fan-out.
 */
export function digestOfOuter({ state }: Context, item: Readonly<Branch>, values: Expression, scope: Scope): string {
  const frame = state.peek(item.origin?.parent ?? ROOT)?.frames.at(-1) as Frame;
  const known = digests.get(frame) ?? new Map<Expression, string>();
  const read = (value: Expression): string => {
    try {
      return encode(evaluate(value, scope));
    } catch (error) {
      // The call may not come to read it.
      if (error instanceof ValueError) return '';
      throw error;
    }
  };
  if (!known.has(values)) digests.set(frame, known.set(values, digest(childrenOf(values).map(read).join())));
  return known.get(values) as string;
}
