import { checkLimit, evaluate, sizeOf, type Value, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { Draws } from '../journal/draws.ts';
import { BranchScope } from '../scope.ts';
import type { Branch } from '../state/branch.ts';

/** An item's part of `whole`, which is the batch's result and its list. A corrected file may have no `take` any more. */
export function takePart(
  context: Context,
  item: Branch,
  { batch, result }: StepOf<'call'>,
  whole: Value,
  position: number,
): Value {
  const [value = null, list = null] = whole as Value[];
  if (result === undefined) return null;
  if (!batch?.take)
    throw new ValueError('the call has been made for a batch, so its "result" still needs "batch" with "take"');
  const { limits } = context.world;
  const given = new Map<string | undefined, Value>().set(result, value).set(batch.as, list).set(batch.index, position);
  const scope = new BranchScope(context, item, given, new Draws(context.world));
  scope.edit = () => {};
  try {
    const part = evaluate(batch.take, scope);
    checkLimit(limits, 'valueBytes', sizeOf(part, limits.valueBytes), 'the part');
    return part;
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(`"take": ${error.message}`, error.code) : error;
  }
}
