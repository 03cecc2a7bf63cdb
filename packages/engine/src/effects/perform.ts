import { ActionError, checkEffectResult, type TableEffect, type TableEffects } from '@stepwell/actions';
import { ValueError } from '@stepwell/expressions';
import type { Outcome } from '@stepwell/machine';
import { addEvent, type Db, lockNames } from '@stepwell/store';
import type { Notice } from '../notices.ts';
import { namedEvent } from '../triggers/events.ts';
import { setAttributes } from './attributes.ts';
import * as documents from './documents.ts';
import { deprecate, publish, tag } from './entities.ts';
import type { EffectContext, Handler } from './handler.ts';
import { enqueue } from './queues.ts';
import { resolve } from './resolve.ts';

const HANDLERS: { readonly [Name in keyof TableEffects]: Handler<TableEffects[Name]> } = {
  'entity.publish': publish,
  'entity.resolve': resolve,
  'entity.tag': tag,
  'entity.deprecate': deprecate,
  'store.get': documents.get,
  'store.set': documents.set,
  'store.delete': documents.remove,
  'queue.enqueue': enqueue,
  'attributes.set': setAttributes,
  'event.emit': { plan: async ({ name, data }) => ({ value: null, event: namedEvent(name, data) }) },
};

/** A checkpoint takes the locks of all its effects at once and in one order, so two cannot deadlock over them. */
export async function lockEffects<Name extends keyof TableEffects>(
  db: Db,
  effects: readonly TableEffect<Name>[],
): Promise<void> {
  const names = effects.flatMap(({ name, args }) => HANDLERS[name].lock?.(args) ?? []);
  if (names.length > 0) await lockNames(db, names);
}

/** Performs the effect, and gives its step's outcome: the checkpoint commits both or neither. */
export async function performEffect<Name extends keyof TableEffects>(
  { name, args }: TableEffect<Name>,
  context: EffectContext,
  notices: Set<Notice>,
): Promise<Outcome> {
  const { db, limits, run } = context;
  try {
    const { value, write, event, notice } = await HANDLERS[name].plan(args, context);
    checkEffectResult(value, limits);
    await write?.();
    if (notice) notices.add(notice);
    if (event) {
      await addEvent(db, { ...event, depth: run.depth + 1, source: run.options });
      notices.add('events');
    }
    return { kind: 'result', value };
  } catch (error) {
    if (error instanceof ActionError) return { kind: 'failure', failure: error.failure };
    if (error instanceof ValueError) return { kind: 'failure', failure: { code: error.code, message: error.message } };
    throw error;
  }
}
