import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@stepwell/engine';
import { DatabaseUnavailable } from '@stepwell/store';
import type { RunClient } from '../connection/client.ts';
import { EXIT, unknownRun } from '../errors.ts';
import { Narrator } from '../output/narrator.ts';
import { runJson } from '../output/run-json.ts';
import { paint, print, say, setStatus } from '../output/terminal.ts';
import { commandFor, describeError, elapsed, STATUS_STYLES } from '../output/words.ts';

const POLL_MS = 200;
const OUTAGE_PAUSE_MS = 1000;

/** Follows one run to its end and prints its result. It keeps its place when it is given another client. */
export class Follower {
  readonly #narrator = new Narrator();
  /** Null until it is known; what happened before then is not told again. */
  cursor: number | null = null;

  constructor(
    readonly id: string,
    private readonly asJson: boolean,
  ) {}

  /** Resolves with the command's exit code. */
  async follow(client: RunClient): Promise<number> {
    for (let isAway = false; ; ) {
      try {
        const updates = (await client.updates(this.id, this.cursor, POLL_MS)) ?? unknownRun(this.id);
        this.#narrator.tell(updates);
        this.cursor = updates.cursor;
        isAway = false;
        if (updates.run.finishedAt && !updates.hasMore) return await this.#conclude(client, updates.run);
      } catch (error) {
        if (!(error instanceof DatabaseUnavailable)) throw error;
        if (!isAway) say(`${error.message} The run is stored, and goes on when the database is back.`);
        isAway = true;
        await sleep(OUTAGE_PAUSE_MS);
      }
    }
  }

  /** For Ctrl-C on a run that another process is executing. */
  readonly leave = (): never => {
    setStatus([]);
    say(`No longer following; the run goes on. To follow it again: ${commandFor('resume', this.id)}`);
    process.exit(EXIT.interrupted);
  };

  async #conclude(client: RunClient, run: RunView): Promise<number> {
    const { status, startedAt, finishedAt, error } = run;
    const isCompleted = status === 'completed';
    const result = this.asJson ? await runJson(client, run) : isCompleted && (await client.values(this.id))?.output;
    const took = startedAt ? ` ${isCompleted ? 'in' : 'after'} ${elapsed(startedAt, finishedAt)}` : '';
    const mark = paint(STATUS_STYLES[status], isCompleted ? '✓' : '✗');
    say(
      `${run.workflow} ${status === 'cancelled' ? 'was cancelled' : status}${took}${error ? `: ${describeError(error)}` : ''}`,
      mark,
    );
    if (error) say(`Its steps: ${commandFor('show', this.id)}`);
    if (result) await print(`${result}\n`);
    return isCompleted ? EXIT.completed : EXIT.failed;
  }
}
