import type { TableEffects } from '@stepwell/actions';
import { encode } from '@stepwell/expressions';
import { enqueueItem } from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import type { Handler } from './handler.ts';

export const enqueue: Handler<TableEffects['queue.enqueue']> = {
  async plan({ data, ...item }, { db }) {
    const id = uuid().replaceAll('-', '');
    const write = async (): Promise<void> => void (await enqueueItem(db, { ...item, id, dataJson: encode(data) }));
    return { value: id, write, notice: 'queues' };
  },
};
