import type { RawJson } from '@stepwell/sdk/json';
import { type Settings, Workspace } from '@stepwell/workspace';
import { type Visit, visit, visitRun } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { readPayload } from '../options.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import { storeFiles } from '../run/file-inputs.ts';
import { type InputOptions, readInputs } from '../run/inputs.ts';
import { compilePublished } from '../run/published.ts';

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

interface SignalOptions extends InputOptions {
  readonly start?: string;
}

function signalOrStart(
  settings: Settings,
  signal: { workflow: string; run: string; name: string; data: RawJson },
  options: InputOptions,
): Promise<number> {
  return visit(settings, async (stay) => {
    const { client } = stay;
    const published = await client.call('workflows.get', { workflow: signal.workflow });
    const program = await compilePublished(new Workspace(settings), published);
    const inputs = await storeFiles(readInputs(program, options, settings.limits), client);
    const { id } = await client.call('workflows.signal', { ...signal, inputs });
    return confirm(stay, id, `The signal "${signal.name}" is stored for run ${id}.`);
  });
}

export function signal(
  settings: Settings,
  id: string,
  name: string,
  json = 'null',
  options: SignalOptions = {},
): Promise<number> {
  const [payload, workflow] = [readPayload(json), options.start];
  if (workflow !== undefined) return signalOrStart(settings, { workflow, run: id, name, data: payload }, options);
  if (options.input || options.inputs !== undefined)
    throw new UsageError('--input and --inputs need --start WORKFLOW.');
  return visitRun(settings, id, async (stay) => {
    await stay.client.json('runs.signal', { run: id, name, payload });
    return confirm(stay, id, `The signal "${name}" is stored.`);
  });
}
