import type { Position } from '@stepwell/language';
import { sourceOf } from './file/read.ts';

/** Why a test fails. */
export interface Problem {
  readonly message: string;
  /** In the test file. Default: the test's own. */
  readonly at?: Position;
  readonly details?: readonly string[];
}

/** Ends a test at once. It never becomes a step's failure, so nothing in the workflow can catch or retry it. */
export class Halt extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Where a part of a test file, or one of its keys, is written. */
export function positionOf(part: object, key = ''): Position {
  const fields = sourceOf(part);
  return fields.diagnostics.position(fields.keyOffset(key));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
