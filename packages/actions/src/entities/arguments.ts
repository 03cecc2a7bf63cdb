import { bounded, checkLimit, checkLists, sizeOf, type ValueMap } from '@stepwell/expressions';
import { DEFAULT_SPACE, describeName, isName, type NameRole, parseKref, tidySpace } from '@stepwell/language';
import { z } from 'zod';
import { type Action, type ActionContext, type ArgumentsOf, builtIn, type Shape } from '../action.ts';
import type { Operation } from '../operations.ts';
import { optional, readWith, text } from '../schemas.ts';

export const name = (role: NameRole): z.ZodType<string> =>
  text.refine((given) => isName(role, given)).describe(describeName(role));

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word | undefined> {
  return optional(z.enum(words).describe(`one of ${words.join(', ')}`));
}

export const space = optional(
  name('space')
    .transform((given) => tidySpace(given) || DEFAULT_SPACE)
    .describe(describeName('space')),
);

export const kref = readWith(z.string(), (given) => parseKref(given.trim())).describe(
  'a kref, such as kref://space/name.kind',
);

/** An action whose effect the checkpoint has. `describe` sees its arguments only once they are masked. */
export function operation<S extends Shape>(
  does: string,
  shape: S,
  describe: (args: ArgumentsOf<S>, context: ActionContext, given: ValueMap) => Operation | Promise<Operation>,
): Action {
  const action = builtIn(does, shape, async (args, context, given) => ({
    kind: 'operation',
    operation: await describe(args, context, given),
  }));
  return {
    ...action,
    async run(given, context) {
      const { limits, secrets } = context;
      const args: ValueMap = new Map();
      for (const [key, value] of checkLists(bounded(given, limits), limits)) {
        const masked = secrets.masker.value(value);
        checkLimit(limits, 'valueBytes', sizeOf(masked), `"${key}"`);
        args.set(key, masked);
      }
      return action.run(args, context);
    },
  };
}
