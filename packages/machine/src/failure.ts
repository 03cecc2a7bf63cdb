import { decode, encode, type Limits, shorten, toShownText, type Value, type ValueMap } from '@stepwell/expressions';
import type { Path, Step } from '@stepwell/language';

const MAX_MESSAGE_LENGTH = 32_768;

/** Why something did not work. Plain JSON. */
export interface Failure {
  readonly code: string;
  readonly message: string;
  /** The status of an HTTP response. */
  readonly status?: number;
  /** A map of further keys for the caught error. */
  readonly detailsJson?: string;
  /** Trying again would not help, so `retry` leaves it alone unless its `when` says otherwise. */
  readonly isPermanent?: boolean;
  /** The call may have had its effect, or a part of it, although it has failed. */
  readonly isInDoubt?: boolean;
  readonly retryAfterMs?: number;
  /** The run is at fault and not the item that met it, so no `onError` passes it over. */
  readonly isRunWide?: boolean;
}

/** A failure, with the step that it happened in. */
export interface StepFailure extends Failure {
  readonly step: string;
  readonly path: Path;
}

export function failureAt({ name, path }: Pick<Step, 'name' | 'path'>, failure: Failure): StepFailure {
  return { ...failure, message: shorten(failure.message, MAX_MESSAGE_LENGTH), step: name, path };
}

const UNSURE_CODES = ['timeout', 'network', 'interrupted', 'crashed', 'invalid_result', 'limit'];

/** Nobody knows whether the call has had its effect. */
export const isUnsure = ({ code, isInDoubt = false }: Failure): boolean => isInDoubt || UNSURE_CODES.includes(code);

/** The same, where a server's own error counts too: it may have come after the work, or from a gateway. */
export const mayHaveHadEffect = (failure: Failure): boolean => isUnsure(failure) || (failure.status ?? 0) >= 500;

/** The failure as `except` and `when` see it. */
export function failureToValue({ code, message, step, status, detailsJson }: StepFailure): ValueMap {
  const value: ValueMap = new Map(Object.entries({ code, message, step }));
  if (status !== undefined) value.set('status', status);
  for (const [key, detail] of decode(detailsJson ?? '{}') as ValueMap) {
    if (!value.has(key) || (key !== 'message' && detail !== null)) value.set(key, detail);
  }
  return value;
}

/** What `raise` makes of a value. A map keeps all its keys, so that a caught error can be raised again. */
export function raisedFailure(value: Value, limits: Limits): Failure {
  if (typeof value === 'string') return { code: 'raised', message: value };
  const details: ValueMap = value instanceof Map ? value : new Map([['value', value]]);
  const status = details.get('status');
  return {
    code: shorten(toShownText(details.get('code') ?? 'raised', limits), 200),
    message: toShownText(details.get('message') ?? value, limits),
    status: typeof status === 'number' ? status : undefined,
    detailsJson: encode(details),
  };
}

export function describeFailure(item: string, { step, message }: Pick<StepFailure, 'step' | 'message'>): string {
  return `${item}, at ${step}: ${shorten(message, 1000)}`;
}

/** A child that cannot go on has not failed at its work, so no `except` and no `onError` deals with it. */
export const REPLAY_REFUSED = 'replay_refused';
