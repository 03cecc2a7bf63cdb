import { type Expression, literal } from '@stepwell/expressions';
import { type Arguments, entryOf, mapOf, variable } from '../build.ts';
import type { Catalog } from '../catalog.ts';
import { guardOf, readGates } from '../gates.ts';
import { ENV_NAME } from '../keys/common.ts';
import { GRAPH_STEP } from '../keys/graph.ts';
import {
  type Guard,
  type Instruction,
  type Path,
  type Plan,
  type RetryPolicy,
  type Secret,
  secretName,
  WORKER_ENV,
} from '../program.ts';
import { readTask } from '../shell.ts';
import type { Body } from './body.ts';
import { deferArguments, needsWorker } from './defer.ts';
import type { GraphStep, Outline } from './outline.ts';
import type { Texts } from './texts.ts';

const RETRY_DELAY_MS = 5000;

type Call = Extract<Instruction, { kind: 'call' }>;

/** What all the steps of one file share while it is compiled. */
export interface GraphFile {
  readonly outline: Outline;
  readonly catalog: Catalog;
  readonly defaultTimeoutMs: number | undefined;
  /** Where commands run; null is the workspace. */
  readonly folder: Expression;
  readonly workflowEnv: Expression | undefined;
  readonly secrets: Secret[];
  readonly obstacles: string[];
  /** The fork, at `path`, that runs a wrapper's steps. */
  fork(wrapper: GraphStep, path: Path, join: Plan['join'], limit: number): Instruction;
}

/** Compiles one type of step into `site.body`, and gives the fields of its result. */
export type Compile = (site: Site) => Arguments;

/** One step of a graph file while it is compiled. */
export class Site {
  readonly #gates: Guard;
  #hasCalls = false;

  constructor(
    readonly file: GraphFile,
    readonly step: GraphStep,
    readonly texts: Texts,
    readonly body: Body,
  ) {
    this.#gates = readGates(step.fields, (node) => {
      const key = texts.read(node);
      if (needsWorker(key)) step.fields.diagnostics.error(node.offset, 'a key is stored, so it cannot read "env"');
      return key;
    });
  }

  /** Ask once the step is compiled. Each of its calls has its throttle, and without any the step as a whole does. */
  get guard(): Guard | undefined {
    return guardOf(this.#hasCalls ? { lock: this.#gates.lock } : this.#gates);
  }

  text(key: string): Expression | undefined {
    return this.texts.text(this.step.block, key);
  }

  /** A text that the result shows too. */
  settled(key: string, preset = ''): Expression {
    return this.body.settle(this.text(key) ?? literal(preset));
  }

  /** A setting that is used as it is written. Empty text counts as none. */
  word(key: string, fields = this.step.block): string | undefined {
    return fields.textUnlessEmpty(key);
  }

  /** The step's own timeout, if it has one; 0 is none. */
  get ownTimeoutMs(): number | undefined {
    const { fields, block } = this.step;
    return fields.durationMs('timeout', { mayBeZero: true }) ?? block.durationMs('timeout', { mayBeZero: true });
  }

  /** A call with the step's retries and timeout, whose result is `got`. */
  call(action: string, args: Arguments | Expression, more: Partial<Call> = {}): Call {
    const { fields } = this.step;
    const retries = GRAPH_STEP.read(fields, 'retry') ?? 0;
    const delayMs = fields.durationMs('retry_delay', { mayBeZero: true }) ?? RETRY_DELAY_MS;
    const retry: RetryPolicy = { attempts: retries + 1, delayMs, maxDelayMs: delayMs, backoff: 'fixed' };
    this.#hasCalls = true;
    return {
      kind: 'call',
      action,
      ...deferArguments(typeof args.kind === 'string' ? (args as Expression) : mapOf(args as Arguments)),
      result: 'got',
      policy: {
        retry: retries > 0 ? retry : undefined,
        throttle: this.#gates.throttle,
        timeoutMs: (this.ownTimeoutMs ?? this.file.defaultTimeoutMs) || undefined,
      },
      ...readTask(fields),
      ...more,
    };
  }

  /** A variable of the worker's environment, which is masked from then on. One that is optional gives null while it is unset. */
  secret(name: string, { isOptional = false } = {}): Expression {
    const { secrets } = this.file;
    if (!secrets.some((secret) => secret.name === name)) secrets.push({ name, required: false });
    return isOptional ? entryOf(variable(WORKER_ENV), name) : variable(secretName(name));
  }

  /** The secret that a setting names. */
  secretNamedBy(key: string, options?: { isOptional: boolean }): Expression | undefined {
    if (this.word(key) === undefined) return undefined;
    const name = this.step.block.textThat(key, 'the name of an environment variable', (text) => ENV_NAME.test(text));
    return name === undefined ? undefined : this.secret(name, options);
  }

  /** The credential `provider:profile` is the secret STEPWELL_AUTH_PROVIDER_PROFILE. */
  auth(options?: { isOptional: boolean }): Expression | undefined {
    const name = this.word('auth');
    return name === undefined
      ? undefined
      : this.secret(`STEPWELL_AUTH_${name.toUpperCase().replace(/\W/g, '_')}`, options);
  }
}
