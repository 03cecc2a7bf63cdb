import { setTimeout as sleep } from 'node:timers/promises';
import type { Reason, RunView } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import { StepwellError } from '@stepwell/sdk/errors';
import { DatabaseUnavailable, Superseded } from '@stepwell/store';
import { type Ending, EXIT, exit, tellNext } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { Narrator } from '../output/narrator.ts';
import { paint, print, say, setStatus } from '../output/terminal.ts';
import { ask, howToAnswer } from './ask.ts';
import { tellEnding } from './ending.ts';

const POLL_MS = 200;
const OBSTACLES_MS = 2000;
const OUTAGE_PAUSE_MS = 1000;

type Kind = Reason['kind'];
const OBSTACLES: readonly Kind[] = [
  'workflow_pause',
  'no_worker',
  'no_action',
  'no_scheduler',
  'no_queue',
  'pause',
  'lock',
];
const UNDER_WAY: readonly Kind[] = ['running', 'queued', 'back_off', 'timer', 'throttle', 'batch'];

export const isOutage = (error: unknown): error is Error =>
  (error instanceof DatabaseUnavailable && !(error instanceof Superseded)) ||
  (error instanceof StepwellError && (error.status === 0 || error.status > 500));

export interface Begun {
  /** The run to follow, where that has turned out to be another of its family. */
  readonly id?: string;
  /** What happened before it is not told again. The default is the run's start. */
  readonly cursor?: number;
  /** When this command reopened the run; the time that it took is told from then. */
  readonly reopenedAt?: string;
  /** The first line that is said of the run. */
  readonly headline: string;
  /** The headline is said with `--detach` too, because this is no plain new run. */
  readonly isNotable?: boolean;
}

/** Makes sure that the run exists. Where its client goes away first, it is called again with another. */
export type Begin = (client: Client) => Promise<Begun>;

/** Follows one run to its end and prints its result. It keeps its place when it is given another client. */
export class Follower {
  readonly #narrator = new Narrator();
  #obstacles = { told: [] as string[], at: performance.now() };
  #begun: Begun | undefined;
  #cursor = 0;
  /** The user has pressed Ctrl-C. */
  isInterrupted = false;

  constructor(
    public id: string,
    /** What goes to stdout at its end. */
    readonly prints: 'output' | 'run' | 'nothing',
    private readonly start: Begin,
  ) {}

  async begin(client: Client, { isQuiet = false } = {}): Promise<void> {
    if (this.#begun) return;
    this.#begun = await this.start(client);
    this.id = this.#begun.id ?? this.id;
    this.#cursor = this.#begun.cursor ?? 0;
    if (!isQuiet || this.#begun.isNotable) say(this.#begun.headline);
  }

  /** Begins and follows a run that another process executes, and that Ctrl-C therefore leaves alone. */
  async watch(client: Client): Promise<Ending> {
    await this.begin(client);
    const leave = (): never => this.leave('No longer following; the run goes on. To follow it again');
    process.on('SIGINT', leave);
    return this.follow(client).finally(() => process.off('SIGINT', leave));
  }

  /** Ends the process at once. */
  leave(purpose: string): never {
    exit(tellNext({ code: EXIT.interrupted, next: [`${purpose}: ${commandFor('resume', this.id)}`] }));
  }

  async follow(client: Client): Promise<Ending> {
    this.#obstacles.at = performance.now();
    for (let isAway = false; ; ) {
      try {
        const updates = await client.call('runs.updates', { run: this.id, cursor: this.#cursor, waitMs: POLL_MS });
        this.#narrator.tell(updates);
        this.#cursor = updates.cursor;
        isAway = false;
        if (updates.run.finishedAt && !updates.hasMore) return await this.#conclude(client, updates.run);
        const isWaiting = updates.run.status === 'waiting' && !updates.hasMore && !this.isInterrupted;
        const next = (isWaiting && (await this.#askOrTell(client))) || (await this.#tellObstacles(client));
        if (!next) continue;
        if (this.prints === 'run') await print(`${await client.json('runs.get', { run: this.id })}\n`);
        return { code: EXIT.waiting, next };
      } catch (error) {
        if (!isOutage(error)) throw error;
        if (!isAway)
          say(
            `${error.message} The run is stored, and is followed again when ${error instanceof StepwellError ? 'the service' : 'the database'} is back.`,
          );
        isAway = true;
        await sleep(OUTAGE_PAUSE_MS);
      }
    }
  }

  /** Where only a person or a signal can move the run, a terminal's user is asked. Unanswered, it gives what to type. */
  async #askOrTell(client: Client): Promise<string[] | undefined> {
    const { reasons, isDue } = await client.call('runs.why', { run: this.id });
    const waits = reasons.filter(({ kind }) => kind === 'approval' || kind === 'signal' || kind === 'pause');
    if (!waits[0] || isDue || reasons.some(({ kind }) => UNDER_WAY.includes(kind))) return undefined;
    setStatus([]);
    say(waits[0].message, paint('yellow', '?'));
    if (waits[0].kind === 'pause') return this.#howToGoOn(waits[0]);
    if (process.stdin.isTTY && process.stderr.isTTY && (await ask(client, waits[0]))) return undefined;
    for (const { message } of waits.slice(1)) say(message, paint('yellow', '?'));
    return howToAnswer(waits[0]);
  }

  /** Says each obstacle once, for as long as it lasts. Where nothing could move the run, it gives what to type. */
  async #tellObstacles(client: Client): Promise<string[] | undefined> {
    if (performance.now() - this.#obstacles.at < OBSTACLES_MS) return undefined;
    const { reasons } = await client.call('runs.why', { run: this.id });
    const told = reasons.filter(({ kind }) => OBSTACLES.includes(kind)).map(({ message }) => message);
    for (const sentence of told) if (!this.#obstacles.told.includes(sentence)) say(sentence, paint('yellow', '!'));
    this.#obstacles = { told, at: performance.now() };
    if (!reasons.some(({ isStuck }) => isStuck) || reasons.some(({ kind }) => UNDER_WAY.includes(kind)))
      return undefined;
    const [pause, paused] = ['pause', 'workflow_pause'].map((wanted) => reasons.find(({ kind }) => kind === wanted));
    if (paused) return this.#howToUnpause(paused);
    if (pause) return this.#howToGoOn(pause);
    return [`Finish or cancel that run first. To go on with this one: ${commandFor('resume', this.id)}`];
  }

  #howToUnpause({ subject }: Reason): string[] {
    const resume = `The run is stored, and waits. To follow it again: ${commandFor('resume', this.id)}`;
    return subject === undefined ? [resume] : [resume, `To end the pause: ${commandFor('unpause', subject)}`];
  }

  #howToGoOn({ subject = '' }: Reason): string[] {
    return [
      `To stop the replay: ${commandFor('cancel', this.id)}`,
      `To go on regardless: ${commandFor('replay', this.id, '--in-place', '--plan', subject)}`,
    ];
  }

  async #conclude(client: Client, run: RunView): Promise<Ending> {
    const result =
      this.prints === 'run'
        ? await client.json('runs.get', { run: run.id })
        : this.prints === 'output' && run.status === 'completed' && (await client.json('runs.output', { run: run.id }));
    const reopenedAt = this.#begun?.reopenedAt;
    const ending = await tellEnding(
      client,
      { ...run, startedAt: reopenedAt ?? run.startedAt },
      reopenedAt !== undefined,
    );
    if (result) await print(`${result}\n`);
    return { ...ending, isInterrupted: this.isInterrupted };
  }
}
