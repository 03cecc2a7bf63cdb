import { listLiveProcesses, readCurrentBuild } from '@stepwell/store';
import type { Capacity } from '../delivery/capacity.ts';
import type { Job } from '../delivery/jobs.ts';
import { buildOf, routeOf } from '../delivery/routes.ts';
import type { Engine } from '../engine.ts';
import { SILENT_MS } from '../heartbeat.ts';

/**
 * The queues that a worker takes jobs from. One whose build is not the current one takes only the steps that are pinned to it, for as
 * long as the current build has workers. Other steps thus meet the code that was published with their files.
 */
export class Intake {
  readonly #stops = new Map<string, Promise<() => Promise<unknown>>>();
  readonly #stopping = new Set<Promise<unknown>>();
  #isStopped = false;

  constructor(
    private readonly engine: Engine,
    private readonly all: readonly string[],
    private readonly capacity: Capacity,
    private readonly handle: (job: Job) => Promise<void>,
  ) {}

  get queues(): string[] {
    return [...this.#stops.keys()];
  }

  takesFrom(queue: string): boolean {
    return this.#stops.has(queue);
  }

  /** Call it to begin, and then from time to time. */
  async review(): Promise<void> {
    const left = await this.#leftToOthers();
    for (const queue of this.#isStopped ? [] : this.all) {
      if (left.has(queue)) this.#leave(queue);
      else if (!this.#stops.has(queue)) this.#join(queue);
    }
    await Promise.all(this.#stops.values());
  }

  /** Resolves once the jobs that it has taken are acknowledged. */
  stop(): Promise<unknown> {
    this.#isStopped = true;
    for (const queue of this.queues) this.#leave(queue);
    return Promise.all(this.#stopping);
  }

  /** The broker needs the database to open, so a queue that could not be joined is left for the next review. */
  #join(queue: string): void {
    const joining = this.engine.broker.consume([queue], this.capacity, this.handle);
    this.#stops.set(queue, joining);
    joining.catch(() => this.#stops.delete(queue));
  }

  #leave(queue: string): void {
    const stopping = this.#stops.get(queue)?.then((stop) => stop());
    this.#stops.delete(queue);
    if (!stopping) return;
    this.#stopping.add(stopping);
    const forget = (): unknown => this.#stopping.delete(stopping);
    stopping.then(forget, forget);
  }

  async #leftToOthers(): Promise<Set<string>> {
    const [{ db }, build] = [this.engine, buildOf(this.all)];
    const current = build && (await readCurrentBuild(db));
    if (!current || current === build) return new Set();
    const heirs = (await listLiveProcesses(db, SILENT_MS)).filter(({ queues }) => buildOf(queues) === current);
    return new Set(heirs.flatMap(({ queues }) => queues).filter((queue) => routeOf(queue).build === undefined));
  }
}
