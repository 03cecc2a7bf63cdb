import path from 'node:path';
import { type Catalog, EVALUATE_ACTION, type Signature } from '@stepwell/language';
import { a2aSend } from './a2a/action.ts';
import type { Action } from './action.ts';
import { type AgentOptions, agentRun } from './agent/action.ts';
import { type EmailOptions, emailSend } from './email/action.ts';
import { entityActions } from './entities/actions.ts';
import { ActionError } from './errors.ts';
import { feedParse } from './feed.ts';
import { fileActions } from './files/actions.ts';
import { type HttpOptions, httpActions, httpSender, type SendHttp } from './http/actions.ts';
import { type NotifyOptions, notifySend } from './notify/action.ts';
import { QUEUE_ENQUEUE } from './queue.ts';
import { rowsActions } from './rows/actions.ts';
import { type RunScript, scriptRun } from './script.ts';
import { Tokens } from './secrets/tokens.ts';
import { Vault } from './secrets/vault.ts';
import { commandActions, type ShellOptions } from './shell/action.ts';
import { Watchdog } from './shell/watchdog.ts';
import { sqlQuery } from './sql/action.ts';
import { STORE_ACTIONS } from './store.ts';
import { SYSTEM_ACTIONS } from './system.ts';
import { loadModule, type Module, userAction } from './user/action.ts';
import { type ActionFile, listActionFiles, readExports } from './user/folder.ts';
import { WAITING_ACTIONS } from './waits.ts';

/** How soon an edit in `actions/` takes effect. */
const RESCAN_MS = 500;

export type RegistryOptions = HttpOptions & ShellOptions & AgentOptions & EmailOptions & NotifyOptions;

/** Serves a step whose only effect is to read the worker's environment, which computing its argument has done. */
const evaluateOnWorker: Action = { run: async (args) => ({ kind: 'result', value: args.get('value') ?? null }) };

const outward = (action: Action, ...signsInWith: string[]): Action => ({ ...action, isOutward: true, signsInWith });

export class UnknownAction extends ActionError {}

function split(name: string): [module: string, member: string] {
  const [module = '', ...rest] = name.split('.');
  return [module, rest.join('.')];
}

/** Every action that a step can call: the built-in ones, and the functions in the workspace's `actions` folder. */
export class Registry {
  readonly vault: Vault;
  readonly sendHttp: SendHttp;
  /** A script needs the engine, so the worker's service sets this. */
  runScript: RunScript = () => Promise.reject(new Error('only a worker runs scripts'));
  readonly #builtIn: ReadonlyMap<string, Action>;
  readonly #unlisted: ReadonlyMap<string, Action>;
  readonly #folder: string;
  readonly #modules = new Map<string, { stamp: string; module: Promise<Module> }>();
  #files = new Map<string, ActionFile>();
  #scannedAt = Number.NEGATIVE_INFINITY;

  constructor(options: RegistryOptions) {
    const watchdog = new Watchdog(options.databaseUrl !== undefined);
    const sendHttp = httpSender(options);
    this.sendHttp = sendHttp;
    this.vault = new Vault(new Tokens(sendHttp));
    this.#builtIn = new Map(
      Object.entries({
        ...httpActions(sendHttp),
        ...fileActions(options.workspace),
        ...rowsActions(options.workspace),
        'feed.parse': feedParse,
        'agent.run': outward(agentRun(options, watchdog)),
        'a2a.send': outward(a2aSend(options.workspace, sendHttp, watchdog)),
        'email.send': outward(emailSend(options), 'smtp'),
        'notify.send': outward(notifySend(options, sendHttp)),
        ...entityActions(options),
        'sql.query': { ...outward(sqlQuery(options), 'url'), isAtomic: true },
        'script.run': scriptRun((request, context) => this.runScript(request, context)),
        ...STORE_ACTIONS,
        'queue.enqueue': QUEUE_ENQUEUE,
        ...SYSTEM_ACTIONS,
        ...WAITING_ACTIONS,
      }),
    );
    this.#unlisted = new Map(
      Object.entries({ ...commandActions(options, watchdog), [EVALUATE_ACTION]: evaluateOnWorker }),
    );
    this.#folder = path.join(options.workspace, 'actions');
  }

  isBuiltIn(name: string): boolean {
    return this.#builtIn.has(name) || this.#unlisted.has(name);
  }

  async find(name: string): Promise<Action> {
    const builtIn = this.#builtIn.get(name) ?? this.#unlisted.get(name);
    if (builtIn) return builtIn;
    const [module, member] = split(name);
    const file = this.#scan().get(module);
    const exports = file ? await this.#load(file) : {};
    const code = Object.hasOwn(exports, member) ? exports[member] : undefined;
    if (typeof code === 'function') return userAction(code as Parameters<typeof userAction>[0]);
    const reason = file ? `${file.path} exports no function "${member}"` : `${this.#folder} has no module "${module}"`;
    throw new UnknownAction({ code: 'unknown_action', message: `this worker has no action "${name}": ${reason}` });
  }

  /**
   * The actions as a compiler needs them, without running any of the user's code.
   * With `trustWorkers`, a module that is not here is taken to be on the workers.
   */
  async catalog({ trustWorkers = false } = {}): Promise<Catalog> {
    const exported = new Map<string, string[] | undefined>();
    for (const [module, file] of listActionFiles(this.#folder)) exported.set(module, await readExports(file));
    const own = [...exported].flatMap(([module, members = []]) => members.map((member) => `${module}.${member}`));
    const builtInModules = new Set(Array.from(this.#builtIn.keys(), (name) => split(name)[0]));

    const findUsers = (name: string): Signature | undefined => {
      const [module, member] = split(name);
      if (!/^[^.\p{Cc}\p{Cs}]+\.[\p{ID_Continue}$]+$/u.test(name)) return undefined;
      if (exported.has(module)) return (exported.get(module)?.includes(member) ?? true) ? {} : undefined;
      return trustWorkers && !builtInModules.has(module) ? { isAssumed: true } : undefined;
    };
    return {
      names: [...this.#builtIn.keys(), ...own],
      find: (name) => this.#builtIn.get(name) ?? findUsers(name),
    };
  }

  #scan(): ReadonlyMap<string, ActionFile> {
    if (performance.now() - this.#scannedAt < RESCAN_MS) return this.#files;
    this.#scannedAt = performance.now();
    this.#files = listActionFiles(this.#folder);
    return this.#files;
  }

  #load(file: ActionFile): Promise<Module> {
    const loaded = this.#modules.get(file.path);
    if (loaded?.stamp === file.stamp) return loaded.module;
    const module = loadModule(file);
    this.#modules.set(file.path, { stamp: file.stamp, module });
    return module;
  }
}
