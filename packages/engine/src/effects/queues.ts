import { ActionError, type TableEffects } from '@stepwell/actions';
import { encode } from '@stepwell/expressions';
import { checkQueueItem, enqueueItem } from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import { messageOf } from '../log.ts';
import type { Handler } from './handler.ts';

export const enqueue: Handler<TableEffects['queue.enqueue']> = {
  async plan({ data, ...item }, { db }) {
    try {
      checkQueueItem(item);
    } catch (error) {
      throw new ActionError({ code: 'invalid_arguments', message: messageOf(error), isPermanent: true });
    }
    const id = uuid().replaceAll('-', '');
    const write = async (): Promise<void> => void (await enqueueItem(db, { ...item, id, dataJson: encode(data) }));
    return { value: id, write, notice: 'queues' };
  },
};
