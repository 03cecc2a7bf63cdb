import type { QueueItemView, QueueView } from '@stepwell/app';
import { stringifyExact } from '@stepwell/sdk/json';
import type { RunClient } from './client.ts';
import type { Ask } from './remote-calls.ts';

type Page<Row> = { data: Row[]; next: string | null };
type SentItem = Omit<QueueItemView, 'dataJson'> & { data: unknown };

export function remoteQueues(ask: Ask): RunClient['queues'] {
  const oneOrAll = (name: string | null): string[] => (name === null ? ['queues'] : ['queues', name]);
  return {
    list: async () => (await ask<Page<QueueView>>('GET', ['queues'])).data,
    get: (name) => ask('GET', ['queues', name]),
    async items(name, state, cursor, limit) {
      const query = { state, cursor, limit };
      const { data, next } = await ask<Page<SentItem>>('GET', ['queues', name, 'items'], { query });
      return { data: data.map(({ data, ...item }) => ({ ...item, dataJson: stringifyExact(data) })), next };
    },
    pause: (name) => ask('POST', [...oneOrAll(name), 'pause']),
    resume: (name) => ask('POST', [...oneOrAll(name), 'resume']),
    async retry(name, deadLetterId) {
      const json = JSON.stringify({ deadLetterId });
      return (await ask<{ count: number }>('POST', [...oneOrAll(name), 'retry'], { json })).count;
    },
  };
}
