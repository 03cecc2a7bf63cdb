import { once } from 'node:events';
import {
  type ActionContext,
  ActionError,
  type ActionResult,
  argumentsFor,
  keepFailure,
  keepResult,
  Seals,
  standIns,
  unseal,
  withTimeout,
} from '@stepwell/actions';
import { fromPlain, member, type Value, ValueError, type ValueMap, withSuggestion } from '@stepwell/expressions';
import { EVALUATE_ACTION, formatDuration, PYTHON_ACTION, type Signature } from '@stepwell/language';
import type { Command, Outcome } from '@stepwell/machine';
import { HARMLESS, kindOf } from '../kinds.ts';
import { Halt } from '../problem.ts';
import { type Call, describeSpot, type Spot } from '../selector.ts';
import { channelsOf, resultOf } from './answers.ts';
import { startChild } from './children.ts';
import { TestSecrets } from './secrets.ts';
import { applyEffect } from './store.ts';
import { resulting, type Task } from './task.ts';

/** A real action's time cannot be skipped. */
const REAL_TIMEOUT_MS = 10_000;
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
    const { id, program, simulation } = task.run;
    const log = (message: string): void => void simulation.logs.push({ spot, text: secrets.masker.text(message) });
    const secrets: TestSecrets = new TestSecrets(program, simulation.test, simulation.registry, {
      sealing: SEALING,
      note: log,
    });
    this.#context = {
      signal: new AbortController().signal,
      idempotencyKey: task.run.idempotencyKey(command.keyTask),
      attempt,
      run: { id, workflow: program.name },
      claim: { run: id, id: task.id, claim: '' },
      timeoutMs: command.timeoutMs,
      limits: simulation.limits,
      secrets,
      stopClock() {},
      log,
      files: simulation.files,
    };
  }

  async make(): Promise<void> {
    try {
      this.#follow(await this.#call());
    } catch (error) {
      if (error instanceof standIns.GaveUp) this.#takesMs = error.afterMs;
      this.#end(this.#failure(error));
    }
  }

  async #call(): Promise<ActionResult> {
    const { simulation } = this.task.run;
    const { registry, mocks, workspace } = simulation;
    const { action } = this.command;
    // The workspace's own code is not even loaded, unless a mock asks for it.
    const builtIn = registry.isBuiltIn(action) ? await registry.find(action) : undefined;
    const { secrets, log: note } = this.#context;
    const given = argumentsFor(builtIn ?? { isOutward: true }, this.spot, this.command.argsJson, secrets, {
      ...simulation.environment(),
      note,
    });
    if (action === EVALUATE_ACTION) return { kind: 'result', value: given.get('value') ?? null };
    const { args } = action.startsWith('http.') ? await unseal(given, secrets) : { args: given };
    const call = { ...this.spot, action, args: kindOf(action) === 'command' ? this.#commandArguments(args) : args };
    simulation.calls.push(call);

    checkArguments(builtIn?.parameters, args);
    const answer = mocks.take(call);
    this.#takesMs = answer?.takes ?? 0;
    if (answer?.real && !builtIn) return this.#runReal(call);
    if (answer?.real) throw mocks.lacking(call, 'is built in, and cannot be real');
    const question = { action, args, context: this.#context, registry, workspace };
    if (answer) return { kind: 'result', value: await resultOf(answer, question) };
    if (action === 'notify.send' && String(channelsOf(args)) === 'dashboard')
      return { kind: 'result', value: await resultOf({}, question) };
    const isDryRun = action === 'email.send' && args.get('dryRun') === true;
    if (!builtIn || !(HARMLESS.test(action) || isDryRun)) throw mocks.lacking(call);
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
    const { agenda, inbox, store } = task.run.simulation;
    if (result.kind === 'result') this.#end(resulting(this.#kept(result.value)));
    else if (result.kind === 'effect') this.#end(resulting(this.#kept(applyEffect(store, result.effect))));
    else if (result.kind === 'sleep') task.end(resulting(null), result.forMs);
    else if (result.kind === 'sleepUntil') task.end(resulting(null), result.time - agenda.now);
    else if (result.kind === 'child') startChild(task, result.workflow, result.inputs);
    else inbox.wait(task, this.spot, result);
  }

  #kept(result: Value): Value {
    return keepResult(result, this.#context.secrets, this.#context.limits).value;
  }

  #failure(error: unknown): Outcome {
    if (!(error instanceof ActionError || error instanceof ValueError)) throw error;
    const { failure, fallback } = keepFailure(error, this.#context.secrets, this.#context.limits);
    return { kind: 'failure', failure, fallback };
  }

  #end(outcome: Outcome): void {
    const { task } = this;
    const { agenda, gates } = task.run.simulation;
    const { timeoutMs, throttle } = this.command;
    if (timeoutMs !== undefined && this.#takesMs >= timeoutMs) {
      task.end(this.#failure(new standIns.GaveUp('the step', timeoutMs)), timeoutMs);
      return;
    }
    const pauseMs = outcome.kind === 'failure' && outcome.failure.retryAfterMs;
    if (throttle && pauseMs) task.at(agenda.now + this.#takesMs, () => gates.pause(throttle, pauseMs));
    task.end(outcome, this.#takesMs);
  }
}

/** Arguments that the action would refuse are refused under a mock too. */
function checkArguments(parameters: Signature['parameters'], args: ValueMap): void {
  if (!parameters) return;
  const unknown = [...args.keys()].filter((name) => !parameters.has(name) && !name.startsWith('x-'));
  const [message] = [
    ...unknown.map((name) => withSuggestion(`there is no argument "${name}"`, name, parameters.keys())),
    ...[...parameters].flatMap(([name, { check }]) => {
      const fault = check(args.get(name) ?? null);
      return fault ? `"${name}" ${fault}` : [];
    }),
  ];
  if (message) throw new ActionError({ code: 'invalid_arguments', message, isPermanent: true });
}
