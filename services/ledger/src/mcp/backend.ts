import type { Asker, Client, Submission, WorkflowView } from '@stepwell/app';
import type { Definition } from '@stepwell/engine';
import type { TokenRole } from '@stepwell/store';
import type { Workspace } from '@stepwell/workspace';

type Reading = 'run' | 'values' | 'runs' | 'details' | 'why' | 'totals' | 'deadCounts' | 'updates';

export interface Ledger extends Pick<Client, Reading | 'replay' | 'planReplay'> {
  readonly layers: Pick<Client['layers'], 'folders' | 'switchFolder' | 'tools'>;
  submit(...args: Parameters<Client['submit']>): Promise<unknown>;
  workflows(): Promise<WorkflowView[]>;
  workflow(name: string): Promise<Definition | undefined>;
  startTool(name: string, submission: Submission, asker: Asker): Promise<void>;
}

/** What the MCP tools stand on: the service's own ledger, or a command's visits to one. */
export interface Backend {
  readonly role: TokenRole;
  readonly workspace: Workspace;
  newAsker(): Asker;
  use<T>(work: (ledger: Ledger) => Promise<T>): Promise<T>;
  /** Gives a stored run until `signal` to end, or to come to wait for a person. */
  follow(id: string, signal: AbortSignal): Promise<void>;
  /** The message of an error, where a caller may see it. */
  explain(error: unknown): string;
}

const SLICE_MS = 500;
const FOR_PEOPLE = ['approval', 'signal', 'pause'];

/** `Backend.follow`, where workers do the work. */
export async function followRun(ledger: Ledger, id: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const { finishedAt, status } = await ledger.run(id, SLICE_MS);
    if (finishedAt) return;
    if (status === 'waiting' && (await ledger.why(id)).reasons.every(({ kind }) => FOR_PEOPLE.includes(kind))) return;
  }
}
