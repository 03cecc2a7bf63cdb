import { InputError, isPrintable } from '@stepwell/language';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import type { RunRequest } from './new-run.ts';
import { Submission } from './queueing.ts';

const MAX_ID_LENGTH = 200;

export type Start = Omit<RunRequest, 'definition' | 'program' | 'parent' | 'trigger' | 'depth'> & {
  readonly id: string;
};

/** A URL's path cannot hold "." or "..". */
export function isRunId(id: string): boolean {
  return !['', '.', '..'].includes(id) && id.length <= MAX_ID_LENGTH && isPrintable(id);
}

export function checkRunId(id: string): void {
  if (!isRunId(id))
    throw new InputError(`a run's id is 1 to ${MAX_ID_LENGTH} printable characters, and not "." or ".."`);
}

/** Stores all of the runs or none, and says of each whether it is new. A known id starts nothing. */
export async function submitRuns(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  for (const { id } of starts) checkRunId(id);
  const { hash } = toDefinitionRow(definition);
  const requests = starts.map((start) => ({ ...start, definition: hash, program: definition.program }));
  const submission = new Submission(requests, engine.limits);
  if (await engine.shortCut.start(definition, submission)) return starts.map(() => true);
  return engine.queueing.queue(definition, submission);
}
