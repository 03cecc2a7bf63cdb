import type { QueueView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { Absent } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { headedTable, section } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { oneLine } from '../output/words.ts';

const SHOWN_DEAD_LETTERS = 20;

function withQueues<T>(settings: Settings, use: (client: Client) => Promise<T>): Promise<T> {
  if (!hasDatabase(settings)) throw new Absent('There are no queues yet.');
  return visit(settings, ({ client }) => use(client));
}

export async function queues(settings: Settings, name: string | undefined, { json = false }): Promise<number> {
  if (name !== undefined) await print(await withQueues(settings, (client) => describe(client, name, json)));
  else {
    const all = hasDatabase(settings)
      ? (await withQueues(settings, (client) => client.call('queues.list', {}))).data
      : [];
    await print(json ? `${JSON.stringify(all)}\n` : depths(all));
    if (!json && all.length === 0) say('There are no queues to list.');
  }
  return EXIT.completed;
}

export async function steer(settings: Settings, verb: 'pause' | 'resume', name?: string): Promise<number> {
  await withQueues(settings, (client) =>
    name === undefined ? client.json(`queues.${verb}All`, {}) : client.json(`queues.${verb}`, { queue: name }),
  );
  const which = name === undefined ? 'Every pool' : `The pool of "${name}"`;
  say(verb === 'pause' ? `${which} is paused; items under way finish.` : `${which} is resumed.`);
  return EXIT.completed;
}

export async function retry(settings: Settings, name: string, deadLetterId?: string): Promise<number> {
  const { count } = await withQueues(settings, (client) => client.call('queues.retry', { queue: name, deadLetterId }));
  say(`${formatCount(count)} dead ${count === 1 ? 'letter is' : 'letters are'} pending again.`);
  return EXIT.completed;
}

function depths(all: readonly QueueView[]): string {
  return headedTable(
    ['Queue', 'Pending', 'Checked out', 'Dead', 'Done', 'Status'],
    all.map(({ name, pending, checkedOut, dead, processed, status }) => [
      name,
      ...[pending, checkedOut, dead, processed].map(formatCount),
      status.replace('_', ' '),
    ]),
  );
}

async function describe(client: Client, name: string, json: boolean): Promise<string> {
  const queue = await client.call('queues.get', { queue: name });
  if (json) return `${JSON.stringify(queue)}\n`;
  const dead = await client.call('queues.items', { queue: name, state: 'dead', limit: SHOWN_DEAD_LETTERS });
  const pools = queue.pools.map((pool) => [
    pool.isStarted ? 'a script' : (pool.layer ?? 'the root'),
    pool.script ?? pool.workflow ?? '',
    String(pool.concurrency),
    String(pool.requestsPerMinute ?? ''),
    pool.dequeue,
    pool.status.replace('_', ' '),
  ]);
  const letters = dead.data.map(({ deadLetterId, run, lastError }) =>
    [deadLetterId, run, lastError].map((cell) => oneLine(cell ?? '')),
  );
  return [
    depths([queue]),
    `\n${queue.why}\n`,
    section(['Pool of', 'Runs', 'At once', 'A minute', 'Order', 'Status'], pools),
    section(['Dead letter', 'Run', 'Error'], letters),
    dead.next ? `and ${formatCount(queue.dead - letters.length)} more\n` : '',
  ].join('');
}
