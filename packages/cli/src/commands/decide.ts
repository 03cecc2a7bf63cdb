import type { Settings } from '@stepwell/workspace';
import { type Visit, visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readPayload } from '../options.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';

export interface AnswerOptions {
  readonly feedback?: string;
  readonly step?: string;
  readonly item?: string;
  readonly all?: boolean;
}

async function confirm({ client, isAlone }: Visit, id: string, done: string): Promise<number> {
  const { finishedAt, status } = await client.call('runs.summary', { run: id });
  say(
    finishedAt
      ? `${done} Run ${id} is ${status}.`
      : isAlone
        ? `${done} To go on with the run: ${commandFor('resume', id)}`
        : done,
  );
  return EXIT.completed;
}

export function answer(settings: Settings, id: string, isApproved: boolean, options: AnswerOptions): Promise<number> {
  return visitRun(settings, id, async (stay) => {
    await stay.client.json(isApproved ? 'runs.approve' : 'runs.reject', { ...options, run: id });
    return confirm(stay, id, isApproved ? 'Approved.' : 'Rejected.');
  });
}

export function signal(settings: Settings, id: string, name: string, json = 'null'): Promise<number> {
  const payload = readPayload(json);
  return visitRun(settings, id, async (stay) => {
    await stay.client.json('runs.signal', { run: id, name, payload });
    return confirm(stay, id, `The signal "${name}" is stored.`);
  });
}
