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
import { userAction } from './user/action.ts';
import { Code } from './user/code/code.ts';
import type { Version } from './user/code/version.ts';
import { type Exported, listActionFiles, readExports } from './user/folder.ts';
import { WAITING_ACTIONS } from './waits.ts';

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
  readonly code: Code;
  /** A script needs the engine, so the worker's service sets this. */
  runScript: RunScript = () => Promise.reject(new Error('only a worker runs scripts'));
  readonly #builtIn: ReadonlyMap<string, Action>;
  readonly #unlisted: ReadonlyMap<string, Action>;
  readonly #folder: string;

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
    this.code = new Code(options.workspace);
  }

  isBuiltIn(name: string): boolean {
    return this.#builtIn.has(name) || this.#unlisted.has(name);
  }

  async find(name: string): Promise<Action> {
    const builtIn = this.#builtIn.get(name) ?? this.#unlisted.get(name);
    if (builtIn) return builtIn;
    const [module, member] = split(name);
    const findIn = async (version: Version): Promise<Action | undefined> => {
      const exports = (await version.load(module)) ?? {};
      const code = Object.hasOwn(exports, member) ? exports[member] : undefined;
      return typeof code === 'function' ? userAction(code as Parameters<typeof userAction>[0]) : undefined;
    };
    // A miss or a failure may have been mended a moment ago.
    const first = await findIn(await this.code.inForce()).catch(() => 'failed' as const);
    const found =
      first && first !== 'failed' ? first : await findIn(await this.code.latest(module, first === 'failed'));
    if (found) return found;
    const file = (await this.code.inForce()).instanceOf(module)?.path;
    const lack = file ? `${file} exports no function "${member}"` : `${this.#folder} has no module "${module}"`;
    const reason = this.code.faults.find(({ isHoldingBack }) => isHoldingBack)?.report ?? lack;
    throw new UnknownAction({ code: 'unknown_action', message: `this worker has no action "${name}": ${reason}` });
  }

  /** The checks of a user's action that has schemas. Code that cannot have any is not loaded for this. */
  async findChecks(name: string): Promise<Action['checks']> {
    const reached = (await this.code.inForce()).instanceOf(split(name)[0])?.reach() ?? [];
    const hasSchemas = [...reached].some(({ source }) => source.text.includes('defineAction'));
    return hasSchemas ? (await this.find(name)).checks : undefined;
  }

  /**
   * The actions as a compiler needs them, without running any of the user's code.
   * With `trustWorkers`, a module that is not here is taken to be on the workers. `remote` lists actions that are.
   */
  async catalog({ trustWorkers = false, remote = [] as readonly string[] } = {}): Promise<Catalog> {
    const exported = new Map<string, Exported>();
    for (const [module, file] of listActionFiles(this.#folder)) exported.set(module, await readExports(file));
    const own = [...exported].flatMap(([module, { names }]) => names.map((member) => `${module}.${member}`));
    const builtInModules = new Set(Array.from(this.#builtIn.keys(), (name) => split(name)[0]));

    const findUsers = (name: string): Signature | undefined => {
      const [module, member] = split(name);
      if (!/^[^.\p{Cc}\p{Cs}]+\.[\p{ID_Continue}$]+$/u.test(name)) return undefined;
      if (remote.includes(name) || remote.includes(`${module}.*`)) return {};
      if (exported.has(module)) return exported.get(module)?.has(member) ? {} : undefined;
      return trustWorkers && !builtInModules.has(module) ? { isAssumed: true } : undefined;
    };
    return {
      names: [...this.#builtIn.keys(), ...own, ...remote.filter((name) => !name.endsWith('*'))],
      find: (name) => this.#builtIn.get(name) ?? findUsers(name),
    };
  }
}
