import { listLiveProcesses } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { HEARTBEAT_MS, SILENT_MS } from '../heartbeat.ts';
import { warnUnlessAway } from '../waiting.ts';

/** Whether the installation has other workers. Postgres is asked only while someone wants to know. */
export class Company {
  #askedAt = Number.NEGATIVE_INFINITY;
  #isAlone = false;

  constructor(private readonly engine: Engine) {}

  /** It gives the last answer, and asks for another if that is old. */
  isAlone(): boolean {
    const { db, log } = this.engine;
    if (performance.now() - this.#askedAt > HEARTBEAT_MS) {
      this.#askedAt = performance.now();
      listLiveProcesses(db, SILENT_MS).then(
        (live) => {
          this.#isAlone = live.filter(({ role }) => role === 'worker').length === 1;
        },
        warnUnlessAway(log, 'Counting the workers'),
      );
    }
    return this.#isAlone;
  }
}
