import { ActionError, type TableEffects } from '@stepwell/actions';
import { encode } from '@stepwell/expressions';
import { checkQueueItem, enqueueItem, QueueError } from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import type { Handler } from './handler.ts';

export const enqueue: Handler<TableEffects['queue.enqueue']> = {
  async plan({ data, ...item }, { db }) {
    try {
      checkQueueItem(item);
    } catch (error) {
      if (!(error instanceof QueueError)) throw error;
      throw new ActionError({ code: 'invalid_arguments', message: error.message, isPermanent: true });
    }
    const id = uuid().replaceAll('-', '');
    const write = async (): Promise<void> => void (await enqueueItem(db, { ...item, id, dataJson: encode(data) }));
    return { value: id, write, notice: 'queues' };
  },
};
