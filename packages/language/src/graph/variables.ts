// The variables in which a graph file's run keeps its results and counts.
import { code } from '../build.ts';

/** A graph file has no variables of its own, so these cannot clash with any. */
export const VARIABLES = {
  /** Each step's result, by id. */
  results: 'results',
  /** How often each goto has run, and each approval has been rejected. */
  counts: 'counts',
  loop: 'loop',
  rejection: 'rejection',
} as const;

/** The results of a for_each's steps, in one iteration and in the one before. */
export const resultsIn = (loopId: string): string => `results in ${loopId}`;
export const resultsBefore = (loopId: string): string => `results before ${loopId}`;

/** What tells the results of one iteration from another's. */
export const ITERATION_SUFFIX = code('"__iter_" + (index + 1)');
