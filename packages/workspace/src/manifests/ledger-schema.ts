import { z } from 'zod';
import { FILE, inAnyCase } from '../json-file.ts';

export const ANY = '*';

const name = z.string().trim().min(1, 'must not be blank');
const transition = z.strictObject({
  fromStage: name.describe('The stage that an item leaves, or * for any'),
  fromState: name.describe('The state that it leaves, or * for any'),
  toStage: name.describe('The stage that it reaches, or * for any'),
  toState: name.describe('The state that it reaches, or * for any'),
});
const LISTS = { fromStage: 'stages', fromState: 'states', toStage: 'stages', toState: 'states' } as const;

/** An empty list is no list. */
const listOf = <T>(one: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(one)
    .nullish()
    .transform((given) => given ?? []);

export const LEDGER_SCHEMA = inAnyCase(
  z.strictObject({
    ...FILE,
    version: z.literal(1, 'must be the number 1').describe("The version of the file's format"),
    stages: listOf(name).describe('The only stages that items may be at. Default: any'),
    states: listOf(name).describe('The only states that items may be in. Default: any'),
    transitions: listOf(inAnyCase(transition)).describe('The only moves that items may make. Default: any'),
  }),
).superRefine((schema, context) => {
  const known = { stages: new Set(schema.stages), states: new Set(schema.states) };
  schema.transitions.forEach((one, at) => {
    for (const part of transition.keyof().options) {
      const list = LISTS[part];
      if (one[part] === ANY || known[list].size === 0 || known[list].has(one[part])) continue;
      context.addIssue({
        code: 'custom',
        path: ['transitions', at, part],
        message: `"${one[part]}" is not in "${list}"`,
      });
    }
  });
});

export type LedgerSchema = z.output<typeof LEDGER_SCHEMA>;
