import { decode, type ValueMap } from '@stepwell/expressions';
import { extendJson, stringifyExact } from '@stepwell/sdk/json';
import type { Settings } from '@stepwell/workspace';
import { visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { print, printable, printableLog, say } from '../output/terminal.ts';
import { renderRun } from '../output/timeline.ts';
import { renderVariables } from '../output/variables.ts';
import { describeStep, localTime } from '../output/words.ts';

const FOLLOW_MS = 250;

export async function show(
  settings: Settings,
  id: string,
  options: { json?: boolean; variables?: boolean },
): Promise<number> {
  const text = await visitRun(settings, id, async ({ client }) => {
    const run = await client.call('runs.summary', { run: id });
    const whole = await client.json('runs.get', { run: id });
    const details = await client.call('runs.steps', { run: id });
    const reasons = run.finishedAt ? [] : (await client.call('runs.why', { run: id })).reasons;
    const variables = options.variables ? await client.call('runs.variables', { run: id }) : undefined;
    return options.json
      ? `${extendJson(whole, { ...details, reasons, ...(variables && { variables }) })}\n`
      : renderRun(run, details, reasons, decode(whole) as ValueMap) + (variables ? renderVariables(variables) : '');
  });
  await print(text);
  return EXIT.completed;
}

export async function why(settings: Settings, id: string, { json }: { json?: boolean }): Promise<number> {
  const found = await visitRun(settings, id, ({ client }) => client.call('runs.why', { run: id }));
  const sentences = new Set([found.answer, ...found.reasons.map(({ message }) => message)]);
  await print(`${json ? stringifyExact(found) : [...sentences].map(printable).join('\n')}\n`);
  return EXIT.completed;
}

export async function logs(settings: Settings, id: string, { follow }: { follow?: boolean }): Promise<number> {
  return visitRun(settings, id, async (stay) => {
    for (let cursor = 0, waitMs = 0; ; waitMs = follow ? FOLLOW_MS : 0) {
      const updates = await stay.client.call('runs.updates', { run: id, cursor, waitMs: stay.isAlone ? 0 : waitMs });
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
