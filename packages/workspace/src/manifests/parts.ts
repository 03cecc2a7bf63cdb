import { isPrintable } from '@stepwell/language';
import { z } from 'zod';

export const name = z.string().trim().min(1, 'must not be blank').max(200).refine(isPrintable, 'must be printable');
export const names = z.array(name).default([]);
export const version = z.literal(1, 'must be the number 1').default(1).describe("The version of the file's format");
export const identity = {
  id: name.describe('The name that other entries refer to it by'),
  title: z.string().optional().describe('What people see in place of its id'),
};

/** A list in which each id is used once. */
export function identified<T extends { id: string }>(one: z.ZodType<T>): z.ZodType<T[]> {
  const unique = z.array(one).superRefine((all, context) => {
    const seen = new Set<string>();
    all.forEach(({ id }, at) => {
      if (seen.size === seen.add(id).size)
        context.addIssue({ code: 'custom', path: [at, 'id'], message: `"${id}" is used twice` });
    });
  });
  return unique.default([]);
}

/** Reports each of `ids`, the list at `path`, that names none of `known`. */
export function checkIds(
  context: z.RefinementCtx,
  path: PropertyKey[],
  ids: readonly string[],
  known: readonly { id: string }[],
  what: string,
): void {
  const knownIds = new Set(known.map(({ id }) => id));
  ids.forEach((id, at) => {
    if (!knownIds.has(id))
      context.addIssue({ code: 'custom', path: [...path, at], message: `there is no ${what} "${id}"` });
  });
}
