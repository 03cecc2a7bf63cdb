import { once } from 'node:events';
import {
  type ActionContext,
  ActionError,
  type ActionResult,
  argumentsFor,
  checkStart,
  childRefusal,
  concurrencyKey,
  idempotencyKey,
  keepFailure,
  keepResult,
  Seals,
  standIns,
  startingAttributes,
  stepTimedOut,
  type TableEffect,
  throttlePauseMs,
  toolboxOf,
  unseal,
  withAttributes,
  withTimeout,
} from '@stepwell/actions';
import { fromPlain, member, type Value, type ValueMap, withoutTags } from '@stepwell/expressions';
import { EVALUATE_ACTION, formatDuration, type Program, PYTHON_ACTION } from '@stepwell/language';
import type { Command, Outcome } from '@stepwell/machine';
import { HARMLESS, kindOf } from '../kinds.ts';
import { Halt } from '../problem.ts';
import { type Call, describeSpot, type Spot } from '../selector.ts';
import { channelsOf, resultOf } from './answers.ts';
import { TestSecrets } from './secrets.ts';
import { resulting, type Task } from './task.ts';

/** A real action's time cannot be skipped. */
const REAL_TIMEOUT_MS = 10_000;
const DESCRIBING = /^(store\.|queue\.enqueue$|event\.emit$|workflow\.run$|human\.)/;
const SEALING = { seals: new Seals('test'), scope: 'test' };

export type CallCommand = Extract<Command, { kind: 'call' }>;

/** One attempt at a call, as a worker makes it, but with a mock in place of every effect. */
export class Attempt {
  readonly #context: ActionContext;
  #takesMs = 0;

  constructor(
    private readonly task: Task,
    private readonly spot: Spot,
    private readonly command: CallCommand,
    attempt: number,
  ) {
    const { id, key, program, simulation } = task.run;
    const log = (message: string): void =>
      void simulation.logs.push({ spot, text: withoutTags(secrets.masker.text(message)) });
    const secrets: TestSecrets = new TestSecrets(program, simulation.test, simulation.registry, {
      sealing: SEALING,
      note: log,
    });
    this.#context = {
      signal: new AbortController().signal,
      idempotencyKey: idempotencyKey(key, command.keyTask),
      attempt,
      run: { id, workflow: program.name },
      defaultSpace: program.defaultSpace,
      claim: { run: id, id: task.id, claim: '' },
      timeoutMs: command.timeoutMs,
      limits: simulation.limits,
      secrets,
      stopClock() {},
      log,
      files: simulation.files,
      toolbox: toolboxOf(spot.step, {
        findAction: (name) => simulation.registry.find(name),
        findWorkflow: async (name) => simulation.children.get(name),
      }),
      progress: {
        read: async () => task.run.progress.get(command.keyTask),
        write: async (json) => void (json !== undefined && task.run.progress.set(command.keyTask, json)),
      },
    };
  }

  async make(): Promise<void> {
    try {
      this.#follow(await this.#call());
    } catch (error) {
      if (error instanceof Halt) throw error;
      if (error instanceof standIns.GaveUp) this.#takesMs = error.afterMs;
      this.#end(this.#failure(error));
    }
  }

  async #call(): Promise<ActionResult> {
    const { simulation } = this.task.run;
    const { registry, mocks, schemas, workspace } = simulation;
    const { action } = this.command;
    const builtIn = registry.isBuiltIn(action) ? await registry.find(action) : undefined;
    const { secrets, log: note } = this.#context;
    const given = argumentsFor(builtIn ?? { isOutward: true }, this.spot, this.command.argsJson, secrets, {
      ...simulation.environment(),
      note,
    });
    if (action === EVALUATE_ACTION) return { kind: 'result', value: given.get('value') ?? null };
    const { args } = action.startsWith('http.') ? await unseal(given, secrets) : { args: given };
    const seen =
      kindOf(action) === 'command' ? this.#commandArguments(args) : await standIns.agentArguments(args, this.#context);
    const call = { ...this.spot, action, args: seen };
    simulation.calls.push(call);

    // Arguments that the action would refuse are refused under a mock too.
    builtIn?.checkArguments?.(args);
    const answer = mocks.take(call);
    this.#takesMs = answer?.takes ?? 0;
    if (answer?.real && !builtIn) return this.#runReal(call);
    if (answer?.real) throw mocks.lacking(call, 'is built in, and cannot be real');
    // These only describe what they want done, and refuse some arguments as they do so.
    if (answer && builtIn && DESCRIBING.test(action)) {
      const wanted = await builtIn.run(args, this.#context);
      if (wanted.kind === 'child' && simulation.children.has(wanted.workflow)) this.#childStart(wanted);
    }
    if (answer && builtIn) await standIns.checkSending(action, args, this.#context);
    const question = { action, args, context: this.#context, registry, workspace };
    if (answer && !builtIn) await schemas.checkArguments(call);
    if (answer) {
      const value = await resultOf(answer, question);
      if (!builtIn) await schemas.checkResult(call, answer, value);
      return { kind: 'result', value };
    }
    if (action === 'notify.send' && String(channelsOf(args)) === 'dashboard')
      return { kind: 'result', value: await resultOf({}, question) };
    const isDryRun = action === 'email.send' && args.get('dryRun') === true;
    if (!builtIn || !(HARMLESS.test(action) || isDryRun || standIns.isTableInMemory(action, args)))
      throw mocks.lacking(call);
    const result = await builtIn.run(args, this.#context);
    if (result.kind !== 'child' || simulation.children.has(result.workflow)) return result;
    throw mocks.lacking(call, `is not mocked, and the workspace has no valid workflow "${result.workflow}"`);
  }

  /** A command's arguments as its author thinks of them, and not as the compiler wrote them. */
  #commandArguments(args: ValueMap): ValueMap {
    const env = standIns.environment(args, this.task.run.simulation.workspace, this.#context);
    const own = ['command', 'values', 'code', 'script', 'folder'].map((name) => [name, args.get(name) ?? undefined]);
    const given = this.command.action === PYTHON_ACTION ? member(args.get('stdin') ?? null, 'args') : undefined;
    return fromPlain({ ...Object.fromEntries(own), args: given, env }) as ValueMap;
  }

  async #runReal(call: Call): Promise<ActionResult> {
    const limit = formatDuration(REAL_TIMEOUT_MS);
    const late = () => new Halt({ message: `the real ${call.action} at ${describeSpot(call)} took over ${limit}` });
    const action = await this.task.run.simulation.registry.find(call.action);
    return withTimeout(this.#context.signal, REAL_TIMEOUT_MS, late, (signal) =>
      Promise.race([
        once(signal, 'abort').then(() => Promise.reject(signal.reason)),
        action.run(call.args, { ...this.#context, signal }),
      ]),
    );
  }

  #follow(result: ActionResult): void {
    const { task } = this;
    const { agenda, inbox } = task.run.simulation;
    if (result.kind === 'result')
      this.#end(resulting(keepResult(result.value, this.#context.secrets, this.#context.limits).value));
    else if (result.kind === 'effect') this.#end(resulting(this.#perform(result.effect)));
    else if (result.kind === 'sleep') task.end(resulting(null), result.forMs);
    else if (result.kind === 'sleepUntil') task.end(resulting(null), result.time - agenda.now);
    else if (result.kind === 'child') {
      const { program, inputs } = this.#childStart(result);
      task.child = task.run.simulation.start(program, `${task.run.id}-${task.id}`, inputs, task);
    } else inbox.wait(task, this.spot, result);
  }

  /** A test finds no runs, so attributes are only checked. */
  #perform(effect: TableEffect): Value {
    const { store, limits } = this.task.run.simulation;
    if (effect.name !== 'attributes.set') return store.apply(effect);
    withAttributes({}, effect.args.values, limits);
    return null;
  }

  /** Throws the step's failure if the engine would not start this child. */
  #childStart({ workflow, inputs: given }: Extract<ActionResult, { kind: 'child' }>) {
    const { simulation, depth } = this.task.run;
    const program = simulation.children.get(workflow) as Program;
    try {
      const inputs = checkStart(program, { inputs: given, depth: depth + 1, isChild: true }, simulation.limits);
      // A test has no concurrency slots, but a key that cannot be made still refuses the run.
      concurrencyKey(program, inputs, simulation.environment());
      startingAttributes(program, inputs, simulation.environment());
      return { program, inputs };
    } catch (error) {
      throw new ActionError(childRefusal(error));
    }
  }

  #failure(error: unknown): Outcome {
    const { failure, fallback } = keepFailure(error, this.#context.secrets, this.#context.limits);
    return { kind: 'failure', failure, fallback };
  }

  #end(outcome: Outcome): void {
    const { task } = this;
    const { agenda, gates } = task.run.simulation;
    const { timeoutMs, throttle } = this.command;
    if (timeoutMs !== undefined && this.#takesMs >= timeoutMs) {
      task.end(this.#failure(stepTimedOut(timeoutMs)), timeoutMs);
      return;
    }
    const pauseMs = outcome.kind === 'failure' && throttlePauseMs(outcome.failure);
    if (throttle && pauseMs) task.at(agenda.now + this.#takesMs, () => gates.pause(throttle, pauseMs));
    task.end(outcome, this.#takesMs);
  }
}
