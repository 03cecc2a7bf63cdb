import { formatDuration } from '@stepwell/language';
import { listLiveProcesses, listUnserved } from '@stepwell/store';
import { queueOf, routeOf } from '../delivery/routes.ts';
import type { Engine } from '../engine.ts';
import { SILENT_MS } from '../heartbeat.ts';

const PAGE = 1000;

/** Fails the shell steps of a host that stays away. They cannot move: their files are there. */
export class HostWatch {
  /** When this scheduler first found a task waiting in each queue that has had no worker since. */
  readonly #unservedSince = new Map<string, number>();

  constructor(
    private readonly engine: Engine,
    private readonly graceMs: number,
  ) {}

  async look(): Promise<void> {
    const { db, checkpointer } = this.engine;
    const { graceMs } = this;
    const served = new Set((await listLiveProcesses(db, SILENT_MS)).flatMap(({ queues }) => queues));
    for (const queue of served) this.#unservedSince.delete(queue);

    const now = performance.now();
    const stranded = (await listUnserved(db, SILENT_MS, PAGE, undefined)).filter((task) => {
      // A host that is there, and only lacks a worker of the run's build, still has the files.
      const { label, host } = routeOf(task.queue);
      const queue = queueOf({ label, host });
      if (host === undefined || served.has(queue)) return false;
      const since = this.#unservedSince.get(queue) ?? now;
      this.#unservedSince.set(queue, since);
      return now - since >= graceMs;
    });
    const message = `the host that ran the shell steps before this one has had no worker for ${formatDuration(graceMs)}`;
    const failure = { code: 'host_lost', message, isPermanent: true };
    await Promise.all(stranded.map((task) => checkpointer.record({ ...task, kind: 'fail', state: 'ready', failure })));
  }
}
