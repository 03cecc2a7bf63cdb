import { RunFailed } from './errors.ts';
import { downloadFile, uploadFile } from './files.ts';
import { parseExact, stringifyExact } from './json.ts';
import { type Call, type Connection, request } from './transport.ts';
import type {
  AnswerOptions,
  CallOptions,
  Item,
  ItemFilter,
  ReplayOptions,
  ReplayPlan,
  Run,
  RunEvent,
  RunSummary,
  StartOptions,
  StoredFile,
} from './types.ts';

const WAIT_SECONDS = 30;
const POLL_MS = 500;
const PAGE = 1000;

type Entry<Type> = Omit<Extract<RunEvent, { type: Type }>, 'type'> & { readonly entry: number };
type Updates = {
  run: RunSummary;
  attempts: Entry<'attempt'>[];
  logs: Entry<'log'>[];
  cursor: number;
  hasMore: boolean;
};

/** Starts, follows and repairs runs through the ledger service. */
export class Stepwell {
  readonly #connection: Connection;

  /** The defaults are `STEPWELL_URL`, or else the service on this machine, and `STEPWELL_TOKEN`. */
  constructor({ url, token, retryForMs }: Partial<Connection> = {}) {
    const env = globalThis.process?.env ?? {};
    this.#connection = {
      url: url ?? (env.STEPWELL_URL || 'http://127.0.0.1:7420'),
      token: token ?? env.STEPWELL_TOKEN,
      retryForMs,
    };
  }

  /** Resolves once the run is stored. */
  start(workflow: string, inputs: object = {}, options: StartOptions & CallOptions = {}): Promise<Run> {
    return this.#post(['workflows', workflow, 'runs'], { ...options, inputs });
  }

  /** Starts as many as 1,000 runs: all are stored, or none. One that a limit refuses comes back `rejected`. */
  async startMany(
    workflow: string,
    runs: readonly (StartOptions & { readonly inputs?: object })[],
    options: CallOptions = {},
  ): Promise<RunSummary[]> {
    return (await this.#post<{ data: RunSummary[] }>(['workflows', workflow, 'runs', 'batch'], { ...options, runs }))
      .data;
  }

  get<Output = unknown>(id: string, options: CallOptions = {}): Promise<Run<Output>> {
    return this.#get(['runs', id], options);
  }

  /** Waits for the run's end, however long that takes, and gives its output. Throws a RunFailed unless it completed. */
  async result<Output = unknown>(id: string, options: CallOptions = {}): Promise<Output> {
    for (;;) {
      const run = await this.#get<Run<Output>>(['runs', id], { ...options, query: { wait: WAIT_SECONDS } });
      if (run.status === 'completed') return run.output as Output;
      if (run.finishedAt) throw new RunFailed(run);
    }
  }

  /** Waits until all of the runs have ended, however they do, and gives them in the order of `ids`. */
  async waitAll<Output = unknown>(ids: readonly string[], options: CallOptions = {}): Promise<Run<Output>[]> {
    const ended = new Map<string, Run<Output>>();
    for (let open = ids; open.length > 0; open = open.filter((id) => !ended.has(id))) {
      const call = { ...options, query: { wait: WAIT_SECONDS }, json: JSON.stringify({ ids: open.slice(0, PAGE) }) };
      const { data } = await this.#send<{ data: Run<Output>[] }>('POST', ['runs', 'read'], call);
      for (const run of data) if (run.finishedAt) ended.set(run.id, run);
    }
    return ids.map((id) => ended.get(id) as Run<Output>);
  }

  /** All that has happened in the run and then all that happens, each once, up to its `end`. */
  async *watch(id: string, options: CallOptions = {}): AsyncGenerator<RunEvent, void> {
    for (let cursor = 0, told = ''; ; ) {
      const query = { cursor, waitMs: told ? POLL_MS : 0 };
      const { run, attempts, logs, hasMore, ...next } = await this.#get<Updates>(['runs', id, 'updates'], {
        ...options,
        query,
      });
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

  async *items(
    id: string,
    { signal, ...filter }: ItemFilter & Pick<CallOptions, 'signal'> = {},
  ): AsyncGenerator<Item, void> {
    let cursor: string | null = null;
    do {
      const page: { data: Item[]; next: string | null } = await this.#get(['runs', id, 'items'], {
        signal,
        query: { ...filter, cursor, limit: PAGE },
      });
      yield* page.data;
      cursor = page.next;
    } while (cursor !== null);
  }

  /** A signal that comes before its `signal.wait` is kept. */
  async signal(id: string, name: string, payload: unknown = null, options: CallOptions = {}): Promise<Run> {
    return this.#send('POST', ['runs', id, 'signals', name], { ...options, json: stringifyExact(payload) });
  }

  /** Resolves once the event is stored. It starts the workflows that have a trigger for its name. */
  emit(name: string, data: unknown = null, options: CallOptions = {}): Promise<{ id: string; name: string }> {
    return this.#post(['events'], { ...options, name, data });
  }

  /** Throws a StepwellError with the status 403 where this token may not decide. */
  approve(id: string, options: AnswerOptions & CallOptions = {}): Promise<Run> {
    return this.#post(['runs', id, 'approve'], options);
  }

  reject(id: string, options: AnswerOptions & CallOptions = {}): Promise<Run> {
    return this.#post(['runs', id, 'reject'], options);
  }

  cancel(id: string, options: CallOptions = {}): Promise<Run> {
    return this.#post(['runs', id, 'cancel'], options);
  }

  /** What that replay would do. It changes nothing. */
  planReplay(id: string, options: Omit<ReplayOptions, 'from'> & CallOptions = {}): Promise<ReplayPlan> {
    return this.#post(['runs', id, 'replay'], { ...options, dryRun: true });
  }

  /** Gives the reopened run or, with `from`, the new one. */
  replay(id: string, options: ReplayOptions & CallOptions = {}): Promise<Run> {
    return this.#post(['runs', id, 'replay'], options);
  }

  /** Stores a file, and gives the handle to put in a run's inputs. A Blob from `fs.openAsBlob` is read only as it is sent. */
  upload(
    content: Blob | Uint8Array<ArrayBuffer> | string,
    options: Parameters<typeof uploadFile>[2] = {},
  ): Promise<StoredFile> {
    return uploadFile(this.#connection, content, options);
  }

  /** Takes a file's handle, or its SHA-256. */
  download(
    file: Pick<StoredFile, 'sha256'> | string,
    options: Pick<CallOptions, 'signal'> = {},
  ): Promise<ReadableStream<Uint8Array>> {
    return downloadFile(this.#connection, file, options);
  }

  async #send<Answer>(method: 'GET' | 'POST', path: string[], call: Call): Promise<Answer> {
    return parseExact(await request(this.#connection, method, path, call));
  }

  #get<Answer>(path: string[], call: Call): Promise<Answer> {
    return this.#send('GET', path, call);
  }

  async #post<Answer>(
    path: string[],
    {
      signal,
      idempotencyKey,
      ...body
    }: CallOptions & { inputs?: object; runs?: object; name?: string; data?: unknown; dryRun?: true },
  ): Promise<Answer> {
    return this.#send('POST', path, { signal, idempotencyKey, json: stringifyExact(body) });
  }
}
