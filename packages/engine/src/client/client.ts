import { decode, type ValueMap } from '@stepwell/expressions';
import { InputError, isPrintable } from '@stepwell/language';
import * as store from '@stepwell/store';
import { addRun, prepareRun, type StartOptions } from '../admission/new-run.ts';
import { applyRateLimits } from '../admission/rate-limits.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { SILENT_MS } from '../heartbeat.ts';
import { type Route, routeOf } from '../queue/routes.ts';
import { recoverTasks } from '../scheduler/reconcile.ts';
import { settlesWithin } from '../waiting.ts';
import { buildTimeline, type StepView } from './timeline.ts';
import { type AttemptView, type LogView, type RunView, toAttemptView, toLogView, toRunView } from './views.ts';

const MAX_ID_LENGTH = 200;
/** History and log rows looked at in one call of `updates`. */
const UPDATES_PAGE = 1000;
const SHOWN_FAILURES = 10;
const SHOWN_CHILDREN = 20;

export interface Submission extends StartOptions {
  /** Submitting one id twice gives one run, which makes a submission safe to repeat. */
  readonly id: string;
  readonly definition: Definition;
  readonly inputsJson: string;
}

export interface Updates {
  readonly run: RunView;
  readonly attempts: readonly AttemptView[];
  readonly logs: readonly LogView[];
  /** Pass it to the next call. */
  readonly cursor: number;
  readonly hasMore: boolean;
}

/** A service that is not running, or a step that no live worker can take. */
export type Obstacle = { readonly role: store.Role } | (Route & { readonly path: string });

export interface RunDetails {
  readonly run: RunView;
  readonly obstacles: readonly Obstacle[];
  readonly file: string;
  readonly steps: readonly StepView[];
  /** The latest ones, newest first. */
  readonly failures: readonly AttemptView[];
  /** The first ones. */
  readonly children: readonly RunView[];
}

/** Starts, reads and cancels runs. Every argument and result is plain JSON, and every call is safe to repeat. */
export class Client {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Resolves once the run is in Postgres, if only as a rejected one. Throws an InputError for a bad id or bad inputs. */
  async submit({ definition, inputsJson, ...options }: Submission): Promise<void> {
    const { db, database, limits, queue, family } = this.#engine;
    const { id, force } = options;
    const { program } = definition;
    if (!isRunId(id)) throw new InputError(`a run's id is 1 to ${MAX_ID_LENGTH} printable characters`);
    const row = toDefinitionRow(definition);
    const request = { ...options, definition: row.hash, program, inputs: decode(inputsJson) as ValueMap };
    const deliveries = await db.transaction().execute(async (transaction) => {
      const now = await store.lockRunId(transaction, id);
      if (await store.findRunSummary(transaction, id)) return [];
      const areOthersDead = database.isEmbedded && (await store.listLiveProcesses(transaction, SILENT_MS)).length === 0;
      const trigger = { isForced: force !== undefined, areOthersDead };
      const prepared = await applyRateLimits(transaction, program, prepareRun(request, limits, now), trigger, now);
      const writes = new store.Writes();
      addRun(writes, prepared);
      await store.saveDefinition(transaction, row);
      await store.write(transaction, writes);
      if (prepared.refusal) return [];
      return prepared.slot ? store.admit(transaction, [prepared.slot.key], [], family) : [prepared.task];
    });
    await queue.add(deliveries);
  }

  /** Once this resolves, no further attempt starts in the run or its children, but for those of `finally` steps. */
  async cancel(id: string): Promise<RunView | undefined> {
    const run = await this.#find(id);
    if (!run || run.finished_at) return run && toRunView(run);
    await this.#engine.checkpointer.recordOnce({ kind: 'cancel', run: run.key, root: run.root });
    if (this.#engine.database.isEmbedded) await recoverTasks(this.#engine, run.root);
    return this.run(id);
  }

  async run(id: string): Promise<RunView | undefined> {
    const run = await this.#find(id);
    return run && toRunView(run);
  }

  /** A run's inputs and output, which can be large. */
  async values(id: string): Promise<store.RunValues | undefined> {
    return store.readRunValues(this.#engine.db, id);
  }

  async runs(filter: store.RunFilter): Promise<RunView[]> {
    return (await store.listRuns(this.#engine.db, filter)).map(toRunView);
  }

  async details(id: string): Promise<RunDetails | undefined> {
    const { db, definitions } = this.#engine;
    const run = await this.#find(id);
    if (!run) return undefined;
    const { file, program } = await definitions.get(db, run.definition);
    return {
      run: toRunView(run),
      obstacles: await this.obstacles(id),
      file,
      steps: buildTimeline(program, await store.totalHistory(db, run.key), await store.totalTasks(db, run.key)),
      failures: (await store.listFailures(db, run.key, SHOWN_FAILURES)).map(toAttemptView),
      children: (await store.listChildren(db, run.key, SHOWN_CHILDREN)).map(toRunView),
    };
  }

  /**
   * What has happened since `cursor`; without one, from now on. Where the caller has caught up with an unfinished run,
   * it first waits `waitMs`, or less if the run ends.
   */
  async updates(id: string, cursor: number | null, waitMs: number): Promise<Updates | undefined> {
    const { db, notices } = this.#engine;
    let stopListening = (): void => {};
    const ended = new Promise<void>((resolve) => {
      if (waitMs > 0) stopListening = notices.on(`ended ${id}`, resolve);
    });
    try {
      let run = await this.#find(id);
      const after = cursor ?? run?.last_entry ?? 0;
      if (run && !run.finished_at && waitMs > 0 && run.last_entry - after < UPDATES_PAGE) {
        await settlesWithin(waitMs, ended);
        run = await this.#find(id);
      }
      if (!run) return undefined;
      const upTo = Math.min(run.last_entry, after + UPDATES_PAGE);
      const attempts = upTo > after ? await store.listNotableAttempts(db, run.key, after, upTo) : [];
      const logs = upTo > after ? await store.listLogs(db, run.key, after, upTo) : [];
      const hasMore = upTo < run.last_entry;
      return {
        run: toRunView(run),
        attempts: attempts.map(toAttemptView),
        logs: logs.map(toLogView),
        cursor: upTo,
        hasMore,
      };
    } finally {
      stopListening();
    }
  }

  /** The published workflow of this name. */
  async workflow(name: string): Promise<Definition | undefined> {
    const { db, definitions } = this.#engine;
    const published = (await store.listWorkflows(db)).find((workflow) => workflow.name === name);
    return published && definitions.get(db, published.definition);
  }

  /** What the run, or a child of it, needs and no live process gives. */
  async obstacles(id: string): Promise<Obstacle[]> {
    const { db } = this.#engine;
    const run = await this.#find(id);
    if (!run || run.finished_at) return [];
    const live = await store.listLiveProcesses(db, SILENT_MS);
    const absent = (['worker', 'scheduler'] as const).filter((role) => !live.some((process) => process.role === role));
    const unserved = (await store.listUnserved(db, SILENT_MS, 1, run.root)).filter(({ queue }) => queue !== '');
    return [
      ...absent.map((role) => ({ role })),
      ...unserved.map(({ path, queue }) => ({ path: path ?? '', ...routeOf(queue) })),
    ];
  }

  async #find(id: string): Promise<store.RunSummary | undefined> {
    return isRunId(id) ? store.findRunSummary(this.#engine.db, id) : undefined;
  }
}

function isRunId(id: string): boolean {
  return id.length > 0 && id.length <= MAX_ID_LENGTH && isPrintable(id);
}
