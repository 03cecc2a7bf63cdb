// A task that was present at two crashes may be their cause. With each further crash, at most half as many suspects run
// beside it, until it is alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { v4 as uuid } from 'uuid';
import { settlesWithin } from '../waiting.ts';

export const SUSPECT_AFTER_CRASHES = 2;
/** How long a suspect waits for its group's turn. Its job is then dropped, and the scheduler offers it again. */
const PATIENCE_MS = 3000;
/** How long other tasks stand back for a group that has just begun. Waiting for its end would let one long step stall the worker. */
const STAND_BACK_MS = 5000;
/** The jobs of one crash come within this. */
const GATHER_MS = 200;
const AMONG_OTHERS = 'among ';

/** The claim outlives its worker, so it says whether other suspects may have run beside this one. */
export const newClaim = (isAmongSuspects: boolean): string => (isAmongSuspects ? AMONG_OTHERS + uuid() : uuid());
export const wasAmongSuspects = (claim: string | null): boolean => claim?.startsWith(AMONG_OTHERS) ?? false;

interface Group {
  readonly crashes: number;
  readonly width: number;
  inside: number;
}

interface Waiter {
  readonly crashes: number;
  admit(group: Group): void;
}

export class Suspects {
  /** What other tasks wait for before they begin. */
  standingBack: Promise<unknown> | undefined;
  readonly #waiting = new Set<Waiter>();
  #group: Group | undefined;
  #isOpening = false;
  #endGroup = (): void => {};

  /** `census` gives how many suspects are ready or running. */
  constructor(private readonly census: () => Promise<number>) {}

  get isIdle(): boolean {
    return !this.#group && this.#waiting.size === 0;
  }

  /** Does `work` in the turn of its group, unless that does not come soon. */
  async through(crashes: number, work: (isAmongOthers: boolean) => Promise<void>): Promise<void> {
    const group = await new Promise<Group | undefined>((admit) => {
      const waiter = { crashes, admit };
      this.#waiting.add(waiter);
      setTimeout(() => this.#waiting.delete(waiter) && admit(undefined), PATIENCE_MS).unref();
      this.#admit();
    });
    if (!group) return;
    try {
      await work(group.width > 1);
    } finally {
      group.inside -= 1;
      this.#admit();
    }
  }

  #admit(): void {
    const group = this.#group;
    for (const waiter of this.#waiting) {
      if (!group || group.inside === group.width) break;
      if (waiter.crashes !== group.crashes) continue;
      this.#waiting.delete(waiter);
      group.inside += 1;
      waiter.admit(group);
    }
    if (group?.inside) return;
    this.#group = undefined;
    this.#endGroup();
    if (this.#waiting.size > 0 && !this.#isOpening) void this.#open();
  }

  /** Those with the fewest crashes go first, since they were not at the last one. */
  async #open(): Promise<void> {
    this.#isOpening = true;
    // Without a count no group opens, and `#admit` asks again. The heartbeat reports a database that is away.
    const [count] = await Promise.all([this.census().catch(() => undefined), sleep(GATHER_MS)]);
    this.#isOpening = false;
    if (count !== undefined && this.#waiting.size > 0) {
      const crashes = Math.min(...Array.from(this.#waiting, (waiter) => waiter.crashes));
      this.#group = { crashes, width: Math.max(Math.ceil(count / 2 ** (crashes - 1)), 1), inside: 0 };
      const ended = new Promise<void>((resolve) => {
        this.#endGroup = resolve;
      });
      this.standingBack = settlesWithin(STAND_BACK_MS, ended);
    }
    this.#admit();
  }
}
