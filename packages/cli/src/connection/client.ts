import type { Client, Data, Operations } from '@stepwell/app';

type Reading =
  'find' | 'run' | 'values' | 'runs' | 'details' | 'updates' | 'why' | 'items' | 'totals' | 'deadCounts' | 'workflow';
type Deciding = 'cancel' | 'signal' | 'answer' | 'replay' | 'planReplay' | 'fork' | 'recover';

/** What commands use of the ledger: in this process, in the one that holds the data folder, or over HTTP. */
export interface RunClient extends Pick<Client, Reading | Deciding | 'workflows' | 'startTool'> {
  readonly entities: Pick<Client['entities'], 'list' | 'get' | 'revisions' | 'artifact'>;
  readonly files: Pick<Client['files'], 'upload' | 'download'>;
  readonly layers: Pick<Client['layers'], 'folders' | 'switchFolder' | 'tools'>;
  readonly tokens: Pick<Client['tokens'], 'list' | 'create' | 'revoke'>;
  readonly queues: Pick<Client['queues'], 'list' | 'get' | 'items' | 'pause' | 'resume' | 'retry'>;
  readonly operations: Pick<Operations, 'list' | 'get' | 'start'>;
  readonly data: Pick<Data, 'prune' | 'export' | 'import'>;
  submit(...args: Parameters<Client['submit']>): Promise<unknown>;
}

export type Call = (method: string, args: unknown[]) => Promise<unknown>;

/** A client whose every method goes through `call`. That of a part has a dotted name, such as `queues.list`. */
export function clientOver(call: Call): RunClient {
  const over = (names: readonly string[]): unknown =>
    new Proxy(() => {}, {
      // A `then` would make `await` take the client for a promise.
      get: (_, name: string) => (name === 'then' ? undefined : over([...names, name])),
      apply: (_, _this, args) => call(names.join('.'), args),
    });
  return over([]) as RunClient;
}

export function callOn(client: RunClient): Call {
  return async (method, args) => {
    const [first = '', second] = method.split('.');
    const owner = second === undefined ? client : Reflect.get(client, first);
    return Reflect.apply(Reflect.get(owner, second ?? first), owner, args);
  };
}
