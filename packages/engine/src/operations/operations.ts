import { ActionError, type Operation, type Operations } from '@stepwell/actions';
import { checkLimit, checkListLengths, encode, ValueError } from '@stepwell/expressions';
import type { Outcome } from '@stepwell/machine';
import { addEvent, type Db, lockNames } from '@stepwell/store';
import type { Notice } from '../notices.ts';
import { namedEvent } from '../triggers/events.ts';
import * as documents from './documents.ts';
import { deprecate, publish, tag } from './entities.ts';
import type { Handler, Occasion } from './handler.ts';
import { enqueue } from './queues.ts';
import { resolve } from './resolve.ts';

const HANDLERS: { readonly [Name in keyof Operations]: Handler<Operations[Name]> } = {
  'entity.publish': publish,
  'entity.resolve': resolve,
  'entity.tag': tag,
  'entity.deprecate': deprecate,
  'store.get': documents.get,
  'store.set': documents.set,
  'store.delete': documents.remove,
  'queue.enqueue': enqueue,
  'event.emit': { plan: async ({ name, data }) => ({ value: null, event: namedEvent(name, data) }) },
};

/** A checkpoint takes the locks of all its operations at once and in one order, so two cannot deadlock over them. */
export async function lockOperations<Name extends keyof Operations>(
  db: Db,
  operations: readonly Operation<Name>[],
): Promise<void> {
  const names = operations.flatMap(({ name, args }) => HANDLERS[name].lock?.(args) ?? []);
  if (names.length > 0) await lockNames(db, names);
}

/** Has the operation's effect, and gives its step's outcome: the checkpoint commits both or neither. */
export async function performOperation<Name extends keyof Operations>(
  { name, args }: Operation<Name>,
  occasion: Occasion,
  notices: Set<Notice>,
): Promise<Outcome> {
  const { db, limits, run } = occasion;
  try {
    const { value, write, event, notice } = await HANDLERS[name].plan(args, occasion);
    checkLimit(limits, 'valueBytes', Buffer.byteLength(encode(checkListLengths(value, limits))), 'the result');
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
