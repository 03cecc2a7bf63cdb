import { DEFAULT_SPACE, describeName, isName, type NameRole, parseKref, tidySpace } from '@stepwell/language';
import { z } from 'zod';
import type { ActionContext } from '../action.ts';
import { optional, readWith, text } from '../schemas.ts';

export const name = (role: NameRole): z.ZodType<string> =>
  text.refine((given) => isName(role, given)).describe(describeName(role));

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word | undefined> {
  return optional(z.enum(words).describe(`one of ${words.join(', ')}`));
}

export const space = optional(name('space').transform(tidySpace).describe(describeName('space')));

export function spaceOf(given: string | undefined, { defaultSpace = DEFAULT_SPACE }: ActionContext): string {
  return given || defaultSpace;
}

export const kref = readWith(z.string(), (given) => parseKref(given.trim())).describe(
  'a kref, such as kref://space/name.kind',
);
