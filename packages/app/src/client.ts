import {
  type Definition,
  type Engine,
  isRunId,
  recoverTasks,
  SILENT_MS,
  type Start,
  type StartOptions,
  submitRuns,
} from '@stepwell/engine';
import { decode, type ValueMap } from '@stepwell/expressions';
import { isPrintable } from '@stepwell/language';
import * as store from '@stepwell/store';
import { type Asker, actorOf } from './access/actors.ts';
import { Tokens } from './access/tokens.ts';
import { SharedData } from './documents/shared-data.ts';
import { Entities } from './entities/entities.ts';
import { Files } from './files/files.ts';
import { type ItemView, summarise, type Totals, toItemView } from './ledger/items.ts';
import { noSuchRun } from './not-found.ts';
import { Queues } from './queues/queues.ts';
import { forkRun } from './replay/fork.ts';
import type { ReplayPlan } from './replay/plan.ts';
import { type Recovery, type RecoveryReport, recoverItems } from './replay/recover.ts';
import { planReplay, type Replayed, replayRuns } from './replay/replay.ts';
import type { ReplayRequest } from './replay/request.ts';
import { withDeciders } from './runs/approvers.ts';
import { type Approval, answerApproval, decide, sendSignal } from './runs/decide.ts';
import { awaitEnds } from './runs/endings.ts';
import { Inspection } from './runs/inspection.ts';
import { buildTimeline, mendedFanOuts, type StepView } from './runs/timeline.ts';
import * as views from './runs/views.ts';
import { explain, type Why } from './runs/why.ts';
import { Layers } from './workflows/layers.ts';
import { listPublished, type WorkflowView } from './workflows/workflows.ts';

/** History and log rows looked at in one call of `updates`. */
const UPDATES_PAGE = 1000;
const SHOWN = { failures: 10, children: 20, decisions: 50, causes: 50, diagnostics: 100 };

export interface Submission extends StartOptions {
  /** Submitting one id twice gives one run, which makes a submission safe to repeat. */
  readonly id: string;
  readonly inputsJson: string;
}

export interface Updates {
  readonly run: views.RunView;
  readonly attempts: readonly views.AttemptView[];
  readonly logs: readonly views.LogView[];
  /** Pass it to the next call. */
  readonly cursor: number;
  readonly hasMore: boolean;
}

export interface RunDetails {
  readonly file: string;
  readonly steps: readonly StepView[];
  /** The latest ones, newest first. */
  readonly failures: readonly views.AttemptView[];
  readonly decisions: readonly views.DecisionView[];
  /** What expressions passed over, though it may be a mistake: the first ones, each once. */
  readonly diagnostics: readonly { readonly path: string; readonly message: string }[];
  /** The first ones. */
  readonly children: readonly views.RunView[];
  /** Of an ended run: the signals that were stored for it and that no step read. */
  readonly unreadSignals: readonly { readonly name: string; readonly count: number }[];
}

/** Starts, reads and changes runs; its parts do the rest. Every argument and result is plain JSON, and every call is safe to repeat. */
export class Client {
  readonly entities: Entities;
  readonly files: Files;
  readonly layers: Layers;
  readonly queues: Queues;
  readonly shared: SharedData;
  readonly tokens: Tokens;
  readonly #engine: Engine;
  readonly #view = (run: store.RunSummary): views.RunView => views.toRunView(run, this.#engine.traceUrl);

  constructor(engine: Engine) {
    this.#engine = engine;
    this.entities = new Entities(engine.db);
    this.files = new Files(engine);
    this.layers = new Layers(engine);
    this.queues = new Queues(engine);
    this.shared = new SharedData(engine);
    this.tokens = new Tokens(engine.db);
  }

  /** Resolves once the runs are in Postgres, if only as rejected ones, and says of each whether it is new. */
  async submit(definition: Definition, submissions: readonly Submission[], asker?: Asker): Promise<boolean[]> {
    const starts = submissions.map(({ inputsJson, ...start }) => ({
      ...start,
      inputs: decode(inputsJson) as ValueMap,
    }));
    return this.submitValues(definition, starts, asker);
  }

  /** `submit` for a caller in this process that has the inputs as values, so that they are not held twice. */
  async submitValues(definition: Definition, starts: readonly Start[], asker?: Asker): Promise<boolean[]> {
    const lineage = asker && { starters: [await actorOf(this.#engine.db, asker)] };
    return submitRuns(
      this.#engine,
      definition,
      starts.map((start) => ({ ...start, lineage })),
    );
  }

  async startTool(name: string, submission: Submission, asker: Asker): Promise<void> {
    await this.submit(await this.layers.tool(name), [submission], asker);
  }

  /** Once this resolves, no further attempt starts in the run or its children, but for those of `finally` steps. */
  async cancel(id: string, asker: Asker): Promise<void> {
    const run = await this.#get(id);
    if (run.finished_at) return;
    await decide(this.#engine, run, asker, 'cancel', {}, async ({ active }) => active?.cancel());
    if (this.#engine.database.isEmbedded) await recoverTasks(this.#engine, run.root);
  }

  async signal(
    id: string,
    asker: Asker,
    name: string,
    payloadJson: string,
    options?: { mayDiffer: boolean },
  ): Promise<void> {
    await sendSignal(this.#engine, await this.#get(id), asker, name, payloadJson, options);
  }

  /** Leaves a trace of a signal that came after the run's end, whose sender nobody will ask. */
  async noteLateSignal(id: string, asker: Asker, name: string): Promise<void> {
    await decide(this.#engine, await this.#get(id), asker, 'late signal', { name }, async () => {});
  }

  async answer(id: string, asker: Asker, approval: Approval): Promise<void> {
    await answerApproval(this.#engine, await this.#get(id), asker, approval);
  }

  async replay(id: string, asker: Asker, request: ReplayRequest): Promise<Replayed> {
    return replayRuns(this.#engine, await this.#getAll([id, ...(request.others ?? [])]), asker, request);
  }

  /** What that replay would do. */
  async planReplay(id: string, asker: Asker, request: ReplayRequest): Promise<ReplayPlan> {
    return planReplay(this.#engine, await this.#getAll([id, ...(request.others ?? [])]), asker, request);
  }

  /** Starts the run `newId` at a step, with the inputs and the variables that this run had there. */
  async fork(id: string, asker: Asker, step: string, newId: string, corrected?: Definition): Promise<void> {
    await forkRun(this.#engine, await this.#get(id), asker, { step, newId, corrected });
  }

  async recover(id: string, asker: Asker, recovery: Recovery): Promise<RecoveryReport> {
    return recoverItems(this.#engine, await this.#get(id), asker, recovery);
  }

  async find(id: string): Promise<views.RunView | undefined> {
    return (await this.findAll([id]))[0];
  }

  /** For each id its run, if there is one. */
  async findAll(ids: readonly string[]): Promise<(views.RunView | undefined)[]> {
    const found = await store.findRunSummaries(this.#engine.db, ids.filter(isRunId));
    const byId = new Map(found.map((run) => [run.id, this.#view(run)]));
    return ids.map((id) => byId.get(id));
  }

  async run(id: string, waitMs = 0, signal?: AbortSignal): Promise<views.RunView> {
    return (await this.awaitRuns([id], waitMs, signal))[0] as views.RunView;
  }

  /** The runs once all have ended, or as they are after `waitMs` or at `signal`. */
  async awaitRuns(ids: readonly string[], waitMs = 0, signal?: AbortSignal): Promise<views.RunView[]> {
    if (ids.every(isRunId)) await awaitEnds(this.#engine, ids, waitMs, signal);
    return (await this.findAll(ids)).map((run, at) => run ?? noSuchRun(ids[at] as string));
  }

  /** Each run as JSON, with its values. Large ones are read one at a time, as they are asked for. */
  async *jsonOf(runs: readonly views.RunView[]): AsyncGenerator<string> {
    const ids = runs.map(({ id }) => id);
    const small = await store.readSmallRunValues(this.#engine.db, ids);
    for (const run of runs) yield views.runJson(run, small.get(run.id) ?? (await this.values(run.id)));
  }

  /** A run's inputs and output, which can be large. */
  async values(id: string): Promise<store.RunValues> {
    return (await store.readRunValues(this.#engine.db, id)) ?? noSuchRun(id);
  }

  async runs(filter: store.RunFilter): Promise<views.RunView[]> {
    return (await store.listRuns(this.#engine.db, filter)).map(this.#view);
  }

  async details(id: string): Promise<RunDetails> {
    const { db, definitions } = this.#engine;
    const run = await this.#get(id);
    const { key } = run;
    const { file, program } = await definitions.get(db, run.definition);
    const mended = mendedFanOuts(await this.totals(id), this.#view(run));
    return {
      file,
      steps: buildTimeline(program, await store.totalHistory(db, key), await store.totalTasks(db, key), mended),
      failures: (await store.listFailures(db, key, SHOWN.failures)).map(views.toAttemptView),
      decisions: (await store.listDecisions(db, key, SHOWN.decisions)).map(views.toDecisionView),
      diagnostics: await store.listNotes(db, key, SHOWN.diagnostics),
      children: (await store.listChildren(db, key, SHOWN.children)).map(this.#view),
      unreadSignals: run.finished_at ? await store.countSignals(db, key) : [],
    };
  }

  /**
   * What has happened since `cursor`; without one, from now on. Where the caller has caught up with an unfinished run,
   * it first waits `waitMs`, or less if the run ends.
   */
  async updates(id: string, cursor: number | null, waitMs: number): Promise<Updates> {
    const { db } = this.#engine;
    let run = await this.#get(id);
    const from = cursor ?? run.last_entry;
    if (waitMs > 0 && !run.finished_at && run.last_entry - from < UPDATES_PAGE) {
      await awaitEnds(this.#engine, [id], waitMs);
      run = await this.#get(id);
    }
    const upTo = Math.min(run.last_entry, from + UPDATES_PAGE);
    const attempts = upTo > from ? await store.listNotableAttempts(db, run.key, from, upTo) : [];
    const logs = upTo > from ? await store.listLogs(db, run.key, from, upTo) : [];
    const page = { attempts: attempts.map(views.toAttemptView), logs: logs.map(views.toLogView) };
    // Trimming can leave millions of entries empty, which nobody should have to page through.
    const next = upTo < run.last_entry ? await store.findNextEntry(db, run.key, upTo) : undefined;
    const reached = next === undefined ? upTo : Math.min(next - 1, run.last_entry);
    return { run: this.#view(run), ...page, cursor: reached, hasMore: reached < run.last_entry };
  }

  async logs(id: string, after: number, limit: number): Promise<views.LogView[]> {
    const { key, last_entry } = await this.#get(id);
    return (await store.listLogs(this.#engine.db, key, after, last_entry, limit)).map(views.toLogView);
  }

  async inspect(id: string): Promise<Inspection> {
    return new Inspection(this.#engine, await this.#get(id));
  }

  async why(id: string): Promise<Why> {
    return withDeciders(this.#engine.db, await explain(this.#engine, await this.#get(id)));
  }

  /** `after` is the id of the last item of the page before. */
  async items(id: string, filter: store.ItemFilter, after: number | null, limit: number): Promise<ItemView[]> {
    return (await store.listItems(this.#engine.db, (await this.#get(id)).key, filter, after ?? -1, limit)).map(
      toItemView,
    );
  }

  /** An item's attempts, each with its input and its result as JSON text. */
  async itemEvents(id: string, item: number, after: number | null, limit: number): Promise<views.EventView[]> {
    return (await store.listItemHistory(this.#engine.db, (await this.#get(id)).key, item, after ?? 0, limit)).map(
      views.toEventView,
    );
  }

  async findItems(
    key: string,
    workflow: string | null,
    after: { run: string; id: number } | null,
    limit: number,
  ): Promise<(ItemView & { run: string; workflow: string })[]> {
    const found = isPrintable(key)
      ? await store.findItems(this.#engine.db, key, workflow ?? undefined, after ?? undefined, limit)
      : [];
    return found.map((item) => ({ run: item.run_id, workflow: item.workflow, ...toItemView(item) }));
  }

  async totals(id: string): Promise<Totals> {
    const totals = summarise(await store.listItemTotals(this.#engine.db, (await this.#get(id)).key));
    return { ...totals, causes: totals.causes.slice(0, SHOWN.causes) };
  }

  /** Unlike `totals`, it covers the runs below this one, and takes longer the more dead items and children there are. */
  async deadCounts(id: string): Promise<store.DeadCounts> {
    return store.countDeadInFamily(this.#engine.db, (await this.#get(id)).key);
  }

  attention(filter: { run?: string; workflow?: string }, limit: number): Promise<store.AttentionRow[]> {
    return store.listAttention(this.#engine.db, filter, SILENT_MS, limit);
  }

  /** The published workflow of this name. */
  async workflow(name: string): Promise<Definition | undefined> {
    const { db, definitions } = this.#engine;
    const hash = await store.findWorkflow(db, name);
    return hash === undefined ? undefined : definitions.get(db, hash);
  }

  workflows(): Promise<WorkflowView[]> {
    return listPublished(this.#engine);
  }

  async workflowNames(): Promise<string[]> {
    return (await store.listWorkflows(this.#engine.db)).map(({ name }) => name);
  }

  async #getAll(ids: readonly string[]): Promise<store.RunSummary[]> {
    const found = new Map(
      (await store.findRunSummaries(this.#engine.db, ids.filter(isRunId))).map((run) => [run.id, run]),
    );
    return [...new Set(ids)].map((id) => found.get(id) ?? noSuchRun(id));
  }

  async #get(id: string): Promise<store.RunSummary> {
    return (isRunId(id) ? await store.findRunSummary(this.#engine.db, id) : undefined) ?? noSuchRun(id);
  }
}
