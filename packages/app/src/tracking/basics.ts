import { randomUUID } from 'node:crypto';
import { shorten } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import type { Json } from '@stepwell/store';
import { NotFound } from '../errors.ts';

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
