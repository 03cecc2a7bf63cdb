import { routeOf, SILENT_MS } from '@stepwell/engine';
import { type Db, listProcessLoads, type Role } from '@stepwell/store';

export interface ProcessView {
  readonly id: string;
  readonly role: Role;
  readonly host: string;
  readonly pid: number;
  readonly labels: readonly string[];
  /** The tasks that it holds. */
  readonly running: number;
  readonly startedAt: string;
  readonly heartbeatAt: string;
}

export async function listProcesses(db: Db): Promise<ProcessView[]> {
  return (await listProcessLoads(db, SILENT_MS)).map(({ queues, started_at, heartbeat_at, ...process }) => ({
    ...process,
    labels: [...new Set(queues.flatMap((queue) => routeOf(queue).label ?? []))],
    startedAt: started_at.toISOString(),
    heartbeatAt: heartbeat_at.toISOString(),
  }));
}
