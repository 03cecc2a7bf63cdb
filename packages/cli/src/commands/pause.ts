import type { PauseView } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { printArray } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime, oneLine } from '../output/words.ts';

interface PauseOptions {
  readonly reason?: string;
  readonly schedule?: boolean;
  readonly json?: boolean;
}

export async function pause(settings: Settings, workflow: string | undefined, options: PauseOptions): Promise<number> {
  const { reason, schedule, json } = options;
  if (workflow === undefined) {
    if (reason !== undefined || schedule) throw new UsageError('Name the workflow to pause.');
    const { data = [] } = hasDatabase(settings)
      ? await visit(settings, ({ client }) => client.call('pauses.list', {}))
      : {};
    await (json ? printArray([...data]) : printTable(data));
    return EXIT.completed;
  }
  if (!reason?.trim()) throw new UsageError('Say why with --reason, for whoever finds a run waiting.');
  const { data } = await visit(settings, ({ client }) =>
    client.call('workflows.pause', { workflow, reason, schedule }),
  );
  if (json) await printArray([...data]);
  const done = schedule
    ? `The schedules of ${workflow} are paused.`
    : `${workflow} is paused. Steps that are running finish, and all else waits.`;
  say(`${done} To go on: ${commandFor('unpause', workflow, ...(schedule ? ['--schedule'] : []))}`);
  return EXIT.completed;
}

async function printTable(pauses: readonly PauseView[]): Promise<void> {
  const cells = pauses.map(({ workflow, schedule, at, by, reason }) =>
    [workflow, schedule ? 'ticks' : 'runs', localTime(at), by, reason].map(oneLine),
  );
  await print(headedTable(['Workflow', 'Paused', 'Since', 'By', 'Reason'], cells));
  if (pauses.length === 0) say('Nothing is paused.');
}

export function unpause(settings: Settings, workflow: string, { schedule }: PauseOptions): Promise<number> {
  return visit(settings, async (stay) => {
    const { data } = await stay.client.call('workflows.unpause', { workflow, schedule });
    const next = stay.isAlone ? ` To go on with its runs: ${commandFor('serve')}` : '';
    if (schedule) say(`The schedules of ${workflow} ${data.length > 0 ? 'tick again' : 'had no pause of their own'}.`);
    else say(data.length > 0 ? `${workflow} is no longer paused.${next}` : `${workflow} was not paused.`);
    return EXIT.completed;
  });
}
