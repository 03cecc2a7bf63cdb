import { bounded, checkLimit, checkLists, sizeOf, type ValueMap } from '@stepwell/expressions';
import { type Action, type ActionContext, type ArgumentsOf, builtIn, type Shape } from './action.ts';
import { withNoSeals, withOwnSeals } from './secrets/unseal.ts';
import type { TableEffect } from './table-effects.ts';

/** The arguments that a run may read back and send on. */
const PASSED_ON = ['value', 'ifEquals', 'default', 'data'];

/** An action that only describes a change, which the checkpoint then makes. `describe` sees its arguments only once they are masked. */
export function tableEffect<S extends Shape>(
  does: string,
  shape: S,
  describe: (args: ArgumentsOf<S>, context: ActionContext, given: ValueMap) => TableEffect | Promise<TableEffect>,
): Action {
  const action = builtIn(does, shape, async (args, context, given) => ({
    kind: 'effect',
    effect: await describe(args, context, given),
  }));
  return {
    ...action,
    async run(given, context) {
      const { limits, secrets } = context;
      const args: ValueMap = new Map();
      for (const [key, value] of checkLists(bounded(given, limits), limits)) {
        const masked = (PASSED_ON.includes(key) ? withOwnSeals : withNoSeals)(secrets.results.hide(value), secrets);
        checkLimit(limits, 'valueBytes', sizeOf(masked), `"${key}"`);
        args.set(key, masked);
      }
      return action.run(args, context);
    },
  };
}
