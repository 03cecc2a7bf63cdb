import type { RunView } from '@stepwell/engine';
import type { RunClient } from '../connection/client.ts';
import { unknownRun } from '../errors.ts';

/** The run as `--json` prints it. Its inputs and output are spliced in as they are stored, to keep their key order. */
export async function runJson(client: RunClient, run: RunView, more: object = {}): Promise<string> {
  const { inputs, output } = (await client.values(run.id)) ?? unknownRun(run.id);
  const { id, workflow, status, ...rest } = run;
  const head = JSON.stringify({ id, workflow, status }).slice(0, -1);
  const tail = JSON.stringify({ ...rest, ...more }).slice(1);
  return `${head},"inputs":${inputs},"output":${status === 'completed' ? output : null},${tail}`;
}
