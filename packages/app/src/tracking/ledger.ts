import { randomUUID } from 'node:crypto';
import type { Engine } from '@stepwell/engine';
import { shorten } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import type { Json } from '@stepwell/store';
import type { Workspace } from '@stepwell/workspace';
import { NotFound } from '../not-found.ts';

/** The database that holds the scripts' ledger, and the workspace that holds its rules. */
export interface Ledger {
  readonly engine: Engine;
  readonly workspace: Workspace;
}

export type FaultKind =
  | 'InvalidWorkflowName'
  | 'InvalidRunId'
  | 'InvalidItemId'
  | 'InvalidItemKey'
  | 'InvalidEvent'
  | 'InvalidArtifact'
  | 'InvalidRequest'
  | 'InvalidTransition'
  | 'LeaseMismatch';

/** The call was refused, and has changed nothing. */
export class TrackingError extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
  ) {
    super(message);
  }
}

export function notFound(what: string): never {
  throw new NotFound(`There is no tracked ${what}.`);
}

const MAX_TEXT_LENGTH = 8000;

export const newId = (): string => randomUUID().replaceAll('-', '');

export const toJson = (value: unknown): Json | null => (value === undefined ? null : stringifyExact(value));

/** A long message is cut rather than refused, so that a failure can always be recorded. */
export const textToJson = (text?: string): Json | null => toJson(text && shorten(text, MAX_TEXT_LENGTH));
