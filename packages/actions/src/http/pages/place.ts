import type { Value } from '@stepwell/expressions';

/** Where a step with `pages` stands. It is the result of one page's call, and an argument of the next. It has no `length`, which tells it from rows. */
export interface Place {
  /** Of the page to fetch, from 1. */
  readonly number: number;
  /** How many rows came before it. */
  readonly offset: number;
  readonly cursor?: Value;
  /** Its link, either whole or relative to the step's own URL, which may be a secret. */
  readonly url?: string;
  readonly path?: string;
  /** A link has led to another origin, so the step's credentials are sent no more. */
  readonly isAbroad?: boolean;
  /** The rows of the page before it, and that page's file. */
  readonly rows?: Value;
  readonly previous?: Value;
  /** The marks of the page before it, and of the last one whose number was a power of two. */
  readonly marks?: (string | null)[];
  /** How many pages in a row have been empty. */
  readonly empty?: number;
}

export const toPlace = (value: Value | undefined): Place =>
  Object.fromEntries(value as Map<string, Value>) as unknown as Place;
