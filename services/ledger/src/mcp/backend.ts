import type { Role } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import type { Workspace } from '@stepwell/workspace';

/** What the MCP tools stand on: the service's own handlers, or a command's connection to a database or a service. */
export interface Backend {
  readonly role: Role;
  readonly workspace: Workspace;
  use<T>(work: (client: Client) => Promise<T>): Promise<T>;
  /** Gives a stored run until `signal` to end, or to come to wait for a person. */
  follow(id: string, signal: AbortSignal): Promise<void>;
  /** The message of an error, where a caller may see it. */
  explain(error: unknown): string;
}

const SLICE_SECONDS = 0.5;
const FOR_PEOPLE = ['approval', 'signal', 'pause'];

/** `Backend.follow`, where workers do the work. */
export async function followRun(client: Client, run: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const { finishedAt, status } = await client.call('runs.summary', { run, wait: SLICE_SECONDS });
    if (finishedAt) return;
    const { reasons } = await client.call('runs.why', { run });
    if (reasons[0]?.kind === 'workflow_pause') return;
    if (status === 'waiting' && reasons.every(({ kind }) => FOR_PEOPLE.includes(kind))) return;
  }
}
