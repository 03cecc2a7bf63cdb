// What the effects on Stepwell's own tables give and refuse, wherever their data is kept.

import {
  checkLimit,
  checkListLengths,
  encode,
  equals,
  type Limits,
  shorten,
  type Value,
  withoutWholeFloats,
} from '@stepwell/expressions';
import { formatKref } from '@stepwell/language';
import { ActionError, permanentError } from '../errors.ts';
import type { TableEffects } from '../table-effects.ts';

const show = (value: Value): string => shorten(encode(value), 100);

/** Call it before the effect writes, so that a step that fails here has changed nothing. */
export function checkEffectResult(value: Value, limits: Limits): void {
  checkLimit(limits, 'valueBytes', Buffer.byteLength(encode(checkListLengths(value, limits))), 'the result');
}

/** The result of `store.get`. */
export function storedOrDefault(args: TableEffects['store.get'], stored: Value | undefined): Value {
  return stored === undefined ? args.default : withoutWholeFloats(stored);
}

/** Throws a `conflict` unless the stored value is the one that `store.set` expects. */
export function checkIfEquals(args: TableEffects['store.set'], stored: Value | undefined): void {
  const expected = args.ifEquals;
  if (expected === undefined) return;
  if (stored === undefined ? expected === null || equals(args.default, expected) : equals(stored, expected)) return;
  const wanted = show(expected);
  const message =
    stored === undefined
      ? `"${args.key}" has no value, and "ifEquals" is ${wanted}; if that is the default of store.get, add "default: ${wanted}" to store.set too`
      : `"${args.key}" is ${show(stored)}, and "ifEquals" is ${wanted}`;
  throw permanentError('conflict', message);
}

/** The result of `entity.publish`. */
export function publishedAs({ entity, tag, artifact, metadata }: TableEffects['entity.publish'], revision: number) {
  return {
    entity_kref: formatKref(entity),
    entity_revision_kref: formatKref({ ...entity, revision }),
    entity_name: entity.name,
    entity_kind: entity.kind,
    entity_tag: tag,
    entity_tag_applied: true,
    entity_artifact_attached: true,
    entity_artifact_kref: formatKref({ ...entity, revision, artifact: artifact.name }),
    entity_artifact_summary: metadata.artifact.get('summary'),
  };
}

/** The result of an `entity.resolve` that finds nothing, unless that fails it. */
export function unresolved({ kind, tag, failIfMissing }: TableEffects['entity.resolve']): { found: false } {
  if (!failIfMissing) return { found: false };
  throw new ActionError({ code: 'not_found', message: `No entity found for kind='${kind}' tag='${tag}'` });
}
