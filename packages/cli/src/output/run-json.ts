import { type RunView, runJson as toJson } from '@stepwell/app';
import type { RunClient } from '../connection/client.ts';

/** The run as `--json` prints it. */
export async function runJson(client: RunClient, run: RunView, more?: object): Promise<string> {
  return toJson(run, await client.values(run.id), more);
}
