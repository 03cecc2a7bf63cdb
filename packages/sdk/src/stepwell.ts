import { type CallOptions, Client, type Input, type OperationName, type Output } from './client.ts';
import { RunFailed } from './errors.ts';
import { type Connection, overHttp } from './http.ts';
import { stringifyExact } from './json.ts';
import type {
  AnswerOptions,
  AuditEntry,
  AuditFilter,
  BulkBegun,
  BulkEntry,
  BulkReport,
  Item,
  ItemFilter,
  Pause,
  ReplayOptions,
  ReplayPlan,
  Run,
  RunEvent,
  RunFilter,
  RunSummary,
  StartOptions,
  StoredFile,
} from './types.ts';
import type {
  DeclaredId,
  OutputOf,
  RunOf,
  SignalArguments,
  SignalName,
  SignalOrStartArguments,
  StartArguments,
  SummaryOf,
  WithInputs,
  WorkflowName,
  WorkflowOfId,
} from './workflows.ts';

const WAIT_SECONDS = 30;
const POLL_MS = 500;
const PAGE = 1000;

type Abortable = Pick<CallOptions, 'signal'>;

/** An attribute without a value is sent, and refused, since leaving it out would choose more runs. */
function toFilter({ where = {}, ...rest }: RunFilter): Input<'bulks.cancel'>['filter'] {
  const pairs = Object.entries(where).map(([name, value]) => `${name}=${value ?? ''}`);
  return { ...rest, where: pairs.length > 0 ? pairs : undefined };
}

/** Starts, follows and repairs runs through the HTTP service. `call` reaches the operations that have no method here. */
export class Stepwell extends Client {
  /** The defaults are `STEPWELL_URL`, or else the service on this machine, and `STEPWELL_TOKEN`. */
  constructor({ url, token, retryForMs }: Partial<Connection> = {}) {
    const env = globalThis.process?.env ?? {};
    super(
      overHttp({
        url: url ?? (env.STEPWELL_URL || 'http://127.0.0.1:7420'),
        token: token ?? env.STEPWELL_TOKEN,
        retryForMs,
      }),
    );
  }

  /** Resolves once the run is stored. */
  start<Name extends WorkflowName>(
    workflow: Name,
    ...[inputs = {}, options]: StartArguments<Name, StartOptions & CallOptions>
  ): Promise<RunOf<Name>> {
    return this.#send('workflows.start', { ...options, workflow, inputs }) as Promise<Run>;
  }

  /** Starts as many as 1,000 runs: all are stored, or none. One that a limit refuses comes back `rejected`. */
  async startMany<Name extends WorkflowName>(
    workflow: Name,
    runs: readonly (StartOptions & WithInputs<Name>)[],
    options: CallOptions = {},
  ): Promise<SummaryOf<Name>[]> {
    return [...(await this.call('workflows.startMany', { workflow, runs }, options)).data];
  }

  get<Name extends WorkflowName>(run: DeclaredId<Name>, options?: CallOptions): Promise<RunOf<Name>>;
  get<Result = unknown>(run: string, options?: CallOptions): Promise<Run<Result>>;
  get<Result>(run: string, options: CallOptions = {}): Promise<Run<Result>> {
    return this.call('runs.get', { run }, options) as Promise<Run<Result>>;
  }

  /** Waits for the run's end, however long that takes, and gives its output. Throws a RunFailed unless it completed. */
  result<Name extends WorkflowName>(id: DeclaredId<Name>, options?: CallOptions): Promise<OutputOf<Name>>;
  result<Result = unknown>(id: string, options?: CallOptions): Promise<Result>;
  async result<Result>(id: string, options: CallOptions = {}): Promise<Result> {
    for (;;) {
      const run = await this.call('runs.get', { run: id, wait: WAIT_SECONDS }, options);
      if (run.status === 'completed') return run.output as Result;
      if (run.finishedAt) throw new RunFailed(run);
    }
  }

  /** Waits until all of the runs have ended, however they do, and gives them in the order of `ids`. */
  waitAll<Name extends WorkflowName>(ids: readonly DeclaredId<Name>[], options?: CallOptions): Promise<RunOf<Name>[]>;
  waitAll<Result = unknown>(ids: readonly string[], options?: CallOptions): Promise<Run<Result>[]>;
  async waitAll<Result>(ids: readonly string[], options: CallOptions = {}): Promise<Run<Result>[]> {
    const ended = new Map<string, RunSummary>();
    for (let open = ids; open.length > 0; open = open.filter((id) => !ended.has(id))) {
      const { data } = await this.call('runs.getMany', { ids: open.slice(0, PAGE), wait: WAIT_SECONDS }, options);
      for (const run of data) if (run.finishedAt) ended.set(run.id, run);
    }
    return ids.map((id) => ended.get(id) as Run<Result>);
  }

  /** All that has happened in the run and then all that happens, each once, up to its `end`. */
  async *watch(id: string, options: CallOptions = {}): AsyncGenerator<RunEvent, void> {
    for (let cursor = 0, told = ''; ; ) {
      const input = { run: id, cursor, waitMs: told ? POLL_MS : 0 };
      const { run, attempts, logs, hasMore, ...next } = await this.call('runs.updates', input, options);
      const entries = [
        ...attempts.map((one) => ({ type: 'attempt' as const, ...one })),
        ...logs.map((one) => ({ type: 'log' as const, ...one })),
      ];
      yield* entries.sort((a, b) => a.entry - b.entry);
      cursor = next.cursor;
      if (hasMore || told === stringifyExact(run)) continue;
      told = stringifyExact(run);
      yield { type: run.finishedAt ? 'end' : 'run', run };
      if (run.finishedAt) return;
    }
  }

  items(run: string, { signal, ...filter }: ItemFilter & Abortable = {}): AsyncGenerator<Item, void> {
    return this.list('runs.items', { ...filter, run, limit: PAGE }, { signal });
  }

  /** A signal that comes before its `signal.wait` is kept. */
  signal<Id extends string, Signal extends SignalName<WorkflowOfId<Id>>>(
    run: Id,
    name: Signal,
    ...[payload = null, options]: SignalArguments<WorkflowOfId<Id>, Signal, CallOptions>
  ): Promise<Run> {
    return this.call('runs.signal', { run, name, payload }, options) as Promise<Run>;
  }

  /** Signals the unfinished run of this id or, if there is none, starts the next one with the signal. Gives that run. */
  signalOrStart<Name extends WorkflowName, Signal extends SignalName<Name>>(
    workflow: Name,
    run: string,
    name: Signal,
    ...[data = null, options]: SignalOrStartArguments<
      Name,
      Signal,
      Pick<Input<'workflows.signal'>, 'attributes' | 'ref' | 'debug'> & CallOptions
    >
  ): Promise<RunOf<Name>> {
    return this.#send('workflows.signal', { ...options, workflow, run, name, data }) as Promise<Run>;
  }

  /** Resolves once the event is stored. It starts the workflows that have a trigger for its name. */
  emit(name: string, data: unknown = null, options: CallOptions = {}): Promise<{ id: string; name: string }> {
    return this.call('events.post', { name, data }, options);
  }

  /** Throws a StepwellError with the status 403 where this token may not decide. */
  approve(run: string, options: AnswerOptions & CallOptions = {}): Promise<Run> {
    return this.#send('runs.approve', { ...options, run }) as Promise<Run>;
  }

  reject(run: string, options: AnswerOptions & CallOptions = {}): Promise<Run> {
    return this.#send('runs.reject', { ...options, run }) as Promise<Run>;
  }

  cancel(run: string, options: { readonly reason?: string } & CallOptions = {}): Promise<Run> {
    return this.#send('runs.cancel', { ...options, run }) as Promise<Run>;
  }

  /** What that replay would do. It changes nothing. */
  planReplay(run: string, options: Omit<ReplayOptions, 'from'> & CallOptions = {}): Promise<ReplayPlan> {
    return this.#send('runs.replay', { ...options, run, dryRun: true }) as Promise<ReplayPlan>;
  }

  /** Gives the reopened run or, with `from`, the new one. */
  replay(run: string, options: ReplayOptions & CallOptions = {}): Promise<Run> {
    return this.#send('runs.replay', { ...options, run }) as Promise<Run>;
  }

  /** Every run that the filter chooses, newest first. */
  runs(filter: RunFilter = {}, options: Abortable = {}): AsyncGenerator<RunSummary, void> {
    return this.list('runs.list', toFilter(filter), options);
  }

  /** Counts the runs that the filter chooses, by default the failed ones. With `confirm` it begins to replay them. */
  replayAll(filter: RunFilter, options: Omit<Input<'bulks.replay'>, 'filter'> & CallOptions = {}): Promise<BulkBegun> {
    return this.#send('bulks.replay', { ...options, filter: toFilter(filter) });
  }

  /** Counts the unfinished runs that the filter chooses. With `confirm` it begins to cancel them. */
  cancelAll(filter: RunFilter, options: Omit<Input<'bulks.cancel'>, 'filter'> & CallOptions = {}): Promise<BulkBegun> {
    return this.#send('bulks.cancel', { ...options, filter: toFilter(filter) });
  }

  /** The versions that have unfinished runs, of all workflows or of one. */
  async versions(workflow?: string, options: Abortable = {}): Promise<Output<'versions.list'>['data']> {
    return (await this.call('versions.list', { workflow }, options)).data;
  }

  /** Moves an unfinished run to the current version of its workflow. Throws a StepwellError, `refused`, with the reason if it cannot. */
  upgrade(
    run: string,
    options: Omit<Input<'runs.upgrade'>, 'run'> & CallOptions = {},
  ): Promise<Output<'runs.upgrade'>> {
    return this.#send('runs.upgrade', { ...options, run });
  }

  /** Counts the unfinished runs of old versions that the filter chooses. With `confirm` it begins to upgrade them. */
  upgradeAll(
    filter: RunFilter,
    options: Omit<Input<'bulks.upgrade'>, 'filter'> & CallOptions = {},
  ): Promise<BulkBegun> {
    return this.#send('bulks.upgrade', { ...options, filter: toFilter(filter) });
  }

  /** Counts the ticks of that span which have no run. With `confirm` it begins to start one for each. */
  backfill(
    workflow: WorkflowName,
    options: Omit<Input<'bulks.backfill'>, 'workflow'> & CallOptions,
  ): Promise<BulkBegun> {
    return this.#send('bulks.backfill', { ...options, workflow });
  }

  /** Waits until a bulk action has ended or been stopped, and gives its totals. */
  async waitForBulk(bulk: string, options: Abortable = {}): Promise<BulkReport> {
    while ((await this.call('bulks.get', { bulk }, options)).status === 'running')
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    return this.call('bulks.report', { bulk }, options);
  }

  /** What a bulk action has done with each of its runs or ticks. */
  bulkEntries(
    bulk: string,
    { signal, ...filter }: Pick<Input<'bulks.entries'>, 'outcome' | 'status'> & Abortable = {},
  ): AsyncGenerator<BulkEntry, void> {
    return this.list('bulks.entries', { ...filter, bulk, limit: PAGE }, { signal });
  }

  /** Once this resolves, the bulk action acts on no further run. */
  async stopBulk(bulk: string, options: CallOptions = {}): Promise<BulkReport> {
    await this.call('bulks.stop', { bulk }, options);
    return this.call('bulks.report', { bulk }, options);
  }

  /** Stops the workflow's runs before their next effect, or with `schedule` only its ticks. Gives its pauses. */
  async pause(
    workflow: WorkflowName,
    options: Omit<Input<'workflows.pause'>, 'workflow'> & CallOptions,
  ): Promise<Pause[]> {
    return [...(await this.#send('workflows.pause', { ...options, workflow })).data];
  }

  /** Gives the pauses that it has ended. */
  async unpause(workflow: WorkflowName, options: { readonly schedule?: boolean } & CallOptions = {}): Promise<Pause[]> {
    return [...(await this.#send('workflows.unpause', { ...options, workflow })).data];
  }

  /** Who did what, newest first. */
  audit({ signal, ...filter }: AuditFilter & Abortable = {}): AsyncGenerator<AuditEntry, void> {
    return this.list('audit.list', filter, { signal });
  }

  /** Stores a file, and gives the handle to put in a run's inputs. A Blob from `fs.openAsBlob` is read only as it is sent. */
  async upload(
    content: Blob | Uint8Array<ArrayBuffer> | string,
    { name, type, signal }: { readonly name?: string; readonly type?: string } & Abortable = {},
  ): Promise<StoredFile> {
    if (typeof content !== 'string' && !(content instanceof Blob) && !ArrayBuffer.isView(content))
      throw new TypeError('upload takes text, bytes or a Blob; for a file on disk, use fs.openAsBlob');
    const own = content instanceof Blob ? (content as Blob & { name?: string }) : undefined;
    const payload = new Blob([content], { type: type ?? own?.type });
    return this.call('files.upload', { name: name ?? own?.name ?? 'file', payload }, { signal });
  }

  /** Takes a file's handle, or its SHA-256. */
  download(file: Pick<StoredFile, 'sha256'> | string, options: Abortable = {}): Promise<ReadableStream<Uint8Array>> {
    const input = { file: typeof file === 'string' ? file : file.sha256 };
    return this.call('files.download', input, options) as Promise<ReadableStream<Uint8Array>>;
  }

  /** For the methods that take an operation's fields and the call's options as one object. */
  #send<Name extends OperationName>(name: Name, given: Input<Name> & CallOptions): Promise<Output<Name>> {
    const { signal, idempotencyKey, ...input } = given;
    return this.call(name, input as Input<Name>, { signal, idempotencyKey });
  }
}
