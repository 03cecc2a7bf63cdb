import type { RunView } from '@stepwell/ledger';
import { RUN_STATUSES } from '@stepwell/store';
import type { Settings } from '@stepwell/workspace';
import type { RunClient } from '../connection/client.ts';
import { pages } from '../connection/pages.ts';
import { hasDatabase, visit, visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice, readLimit } from '../options.ts';
import { runJson } from '../output/run-json.ts';
import { headedTable } from '../output/table.ts';
import { paint, print, printable, printableLog, say } from '../output/terminal.ts';
import { renderRun } from '../output/timeline.ts';
import { describeStep, elapsed, localTime, STATUS_STYLES } from '../output/words.ts';

const TABLE_ROWS = 50;
const FOLLOW_MS = 250;

export interface RunsOptions {
  readonly workflow?: string;
  readonly status?: string;
  readonly limit?: string;
  readonly json?: boolean;
}

export async function runs(settings: Settings, { workflow, json, ...options }: RunsOptions): Promise<number> {
  const status = readChoice('--status', options.status, RUN_STATUSES);
  const most = readLimit(options.limit) ?? (json ? Number.POSITIVE_INFINITY : TABLE_ROWS);

  const rows: RunView[] = [];
  let count = 0;
  const list = async (client: RunClient): Promise<void> => {
    for await (const page of pages<RunView>(
      (last, limit) => client.runs({ workflow, status, after: last?.id, limit }),
      most,
    )) {
      for (const run of page) {
        if (json) await print(`${count === 0 ? '[' : ','}${await runJson(client, run)}`);
        else rows.push(run);
        count += 1;
      }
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
  const cells = rows.map(({ id, workflow, status, createdAt, startedAt, finishedAt }) => [
    id,
    workflow,
    paint(STATUS_STYLES[status], status, process.stdout),
    localTime(createdAt),
    finishedAt ? elapsed(startedAt, finishedAt) : '',
  ]);
  return headedTable(['Run', 'Workflow', 'Status', 'Submitted', 'Took'], cells);
}

export async function show(settings: Settings, id: string, { json }: { json?: boolean }): Promise<number> {
  const text = await visitRun(settings, id, async ({ client }) => {
    const run = await client.run(id);
    const details = await client.details(id);
    const reasons = run.finishedAt ? [] : (await client.why(id)).reasons;
    return json
      ? `${await runJson(client, run, { ...details, reasons })}\n`
      : renderRun(run, details, reasons, await client.values(id));
  });
  await print(text);
  return EXIT.completed;
}

export async function why(settings: Settings, id: string, { json }: { json?: boolean }): Promise<number> {
  const found = await visitRun(settings, id, ({ client }) => client.why(id));
  const sentences = new Set([found.answer, ...found.reasons.map(({ message }) => message)]);
  await print(`${json ? JSON.stringify(found) : [...sentences].map(printable).join('\n')}\n`);
  return EXIT.completed;
}

export async function logs(settings: Settings, id: string, { follow }: { follow?: boolean }): Promise<number> {
  return visitRun(settings, id, async (stay) => {
    for (let cursor = 0, waitMs = 0; ; waitMs = follow ? FOLLOW_MS : 0) {
      const updates = await stay.client.updates(id, cursor, stay.isAlone ? 0 : waitMs);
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
