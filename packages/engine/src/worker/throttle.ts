import { setTimeout as sleep } from 'node:timers/promises';
import { throttlePauseMs } from '@stepwell/actions';
import { type ClaimedTask, pauseThrottle, takeStart } from '@stepwell/store';
import type { Report } from '../checkpoint/inputs.ts';
import type { Engine } from '../engine.ts';
import { persist } from '../waiting.ts';

/** A task that is early by no more than this waits on its worker; jobs do not arrive exactly at their turns. */
const SLACK_MS = 250;

/** A task's throttle, on the worker that has claimed it. Without one, it allows everything. */
export class Throttle {
  constructor(
    private readonly engine: Engine,
    private readonly task: ClaimedTask,
  ) {}

  /** Waits for the key's next start, and says no where that is more than `withinMs` away. */
  async start(signal: AbortSignal, withinMs = SLACK_MS): Promise<boolean> {
    const { db, log, closing } = this.engine;
    const { throttle: key, throttle_ms } = this.task;
    if (key === null || !throttle_ms) return true;
    const inMs = await persist(log, closing, () => takeStart(db, key, throttle_ms, withinMs));
    if (inMs !== undefined && inMs > 0) await sleep(inMs, undefined, { signal });
    return inMs !== undefined;
  }

  /** Passes a `Retry-After` on to all that share the key. */
  async heed(report: Report): Promise<void> {
    const { db, log, closing } = this.engine;
    const [key, pauseMs] = [this.task.throttle, report.kind === 'failure' && throttlePauseMs(report.failure)];
    if (key !== null && pauseMs) await persist(log, closing, () => pauseThrottle(db, key, pauseMs));
  }
}
