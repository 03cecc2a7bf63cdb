import type { RunView } from '@stepwell/engine';
import { withSuggestion } from '@stepwell/expressions';
import { RUN_STATUSES } from '@stepwell/store';
import type { Settings } from '@stepwell/workspace';
import type { RunClient } from '../connection/client.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError, unknownRun } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { runJson } from '../output/run-json.ts';
import { table } from '../output/table.ts';
import { paint, print, printableLog, say } from '../output/terminal.ts';
import { renderRun } from '../output/timeline.ts';
import { describeStep, elapsed, localTime, STATUS_STYLES } from '../output/words.ts';

const TABLE_ROWS = 50;
const PAGE = 500;
const FOLLOW_MS = 250;

export interface RunsOptions {
  readonly workflow?: string;
  readonly status?: string;
  readonly limit?: string;
  readonly json?: boolean;
}

export async function runs(settings: Settings, { workflow, json, ...options }: RunsOptions): Promise<number> {
  const status = RUN_STATUSES.find((known) => known === options.status);
  if (options.status !== undefined && !status) {
    throw new UsageError(withSuggestion(`--status is one of ${RUN_STATUSES.join(', ')}`, options.status, RUN_STATUSES));
  }
  if (options.limit !== undefined && !/^[1-9]\d*$/.test(options.limit))
    throw new UsageError('--limit must be a whole number from 1.');
  const most = Number(options.limit ?? (json ? Number.POSITIVE_INFINITY : TABLE_ROWS));

  const rows: RunView[] = [];
  let count = 0;
  const list = async (client: RunClient): Promise<void> => {
    for (let after: string | undefined, isFull = true; isFull && count < most; ) {
      const page = await client.runs({ workflow, status, after, limit: Math.min(PAGE, most - count) });
      for (const run of page) {
        if (json) await print(`${count === 0 ? '[' : ','}${await runJson(client, run)}`);
        else rows.push(run);
        count += 1;
      }
      [after, isFull] = [page.at(-1)?.id, page.length === PAGE];
    }
  };
  if (hasDatabase(settings)) await visit(settings, ({ client }) => list(client));

  if (json) await print(count === 0 ? '[]\n' : ']\n');
  else if (count === 0) say('There are no runs to list.');
  else await print(runsTable(rows));
  if (!json && options.limit === undefined && count === most) say(`These are the latest ${most}; --limit lists more.`);
  return EXIT.completed;
}

function runsTable(rows: readonly RunView[]): string {
  const heading = ['Run', 'Workflow', 'Status', 'Submitted', 'Took'].map((title) =>
    paint('bold', title, process.stdout),
  );
  const cells = rows.map(({ id, workflow, status, createdAt, startedAt, finishedAt }) => [
    id,
    workflow,
    paint(STATUS_STYLES[status], status, process.stdout),
    localTime(createdAt),
    finishedAt ? elapsed(startedAt, finishedAt) : '',
  ]);
  return table([heading, ...cells]);
}

export async function show(settings: Settings, id: string, { json }: { json?: boolean }): Promise<number> {
  if (!hasDatabase(settings)) unknownRun(id);
  const text = await visit(settings, async ({ client }) => {
    const details = (await client.details(id)) ?? unknownRun(id);
    const { run, ...more } = details;
    if (json) return `${await runJson(client, run, more)}\n`;
    const { inputs, output } = (await client.values(id)) ?? unknownRun(id);
    return renderRun(details, inputs, output);
  });
  await print(text);
  return EXIT.completed;
}

export async function logs(settings: Settings, id: string, { follow }: { follow?: boolean }): Promise<number> {
  if (!hasDatabase(settings)) unknownRun(id);
  return visit(settings, async (stay) => {
    for (let cursor = 0, waitMs = 0; ; waitMs = follow ? FOLLOW_MS : 0) {
      const updates = (await stay.client.updates(id, cursor, stay.isAlone ? 0 : waitMs)) ?? unknownRun(id);
      const lines = updates.logs.map(
        (line) =>
          `${localTime(line.at)} ${line.level.padEnd(5)} ${describeStep(line)}: ${printableLog(line.message)}\n`,
      );
      await print(lines.join(''));
      if (!updates.run.hasLogs) {
        say(
          `The log of run ${id} has been dropped: ${updates.run.workflow} keeps only those of its latest runs (log_retention).`,
        );
        return EXIT.completed;
      }
      cursor = updates.cursor;
      if (updates.hasMore) continue;
      if (!follow || updates.run.finishedAt) return EXIT.completed;
      await stay.standAside();
    }
  });
}
