import {
  type ActionContext,
  type ActionResult,
  argumentsFor,
  idempotencyKey,
  keepFailure,
  keepResult,
  type ProgressStore,
  type Registry,
  type Seals,
  Secrets,
  secretsRead,
  stepTimedOut,
  takeTurn,
  toolboxOf,
  UnknownAction,
  withSilence,
  withTimeout,
} from '@stepwell/actions';
import { decode, type Limits, type Value } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { stepsByPath } from '@stepwell/machine';
import type { ClaimedTask } from '@stepwell/store';
import type { Report } from '../checkpoint/inputs.ts';
import { random } from '../random.ts';
import { settlesWithin } from '../waiting.ts';
import { Stray } from './strays.ts';
import { SUSPECT_AFTER_CRASHES, wasAmongSuspects } from './suspects.ts';
import type { Throttle } from './throttle.ts';
import { withFreshTokens } from './tokens.ts';

/** How long an aborted action has to stop before its step goes on without it. */
export const ABORT_GRACE_MS = 2000;

/** How long the call that follows a 401 may wait on its worker for its throttle. */
const REPEAT_WITHIN_MS = 60_000;

export interface AttemptOptions
  extends Pick<ActionContext, 'signal' | 'limits' | 'files' | 'log' | 'traceparent' | 'progress'> {
  readonly program: Program;
  readonly registry: Registry;
  readonly throttle: Throttle;
  readonly seals: Seals;
  /** Other workers may have an action that this one lacks. */
  readonly isOneOfMany: boolean;
  /** Aborts `signal` if the claim has lapsed unnoticed, and waits for a renewal if it is about to. */
  checkClaim(): Promise<void>;
  doChore(): Promise<Value>;
  findWorkflow(name: string): Promise<Program | undefined>;
}

export interface Performed {
  report: Report;
  /** The size of its result. */
  readonly bytes: number;
}

/** Makes one attempt at a claimed task. It never throws, and nothing that it logs or reports holds a secret. */
export async function perform(task: ClaimedTask, options: AttemptOptions): Promise<Performed> {
  const done = (): Performed => ({ report: { kind: 'result', value: decode(task.args ?? 'null') }, bytes: 0 });
  // The work of a start or a yield is its checkpoint.
  const isChore = task.kind === 'rows' || (task.kind === 'yield' && task.args !== null);
  if (task.kind !== 'call' && task.kind !== 'throttle' && !isChore) return done();
  const { program, registry, limits, throttle } = options;
  const note = (message: string): void => options.log(secrets.masker.text(message), 'note');
  const secrets: Secrets = new Secrets(program, registry.vault, {
    sealing: { seals: options.seals, scope: task.root },
    note,
  });
  const timeoutMs = task.timeout_ms ?? undefined;
  const expired = () => stepTimedOut(timeoutMs ?? 0);
  const step = stepsByPath(program).get(task.path ?? '');
  const fetchTokens = (): Promise<unknown> => {
    const reads = secretsRead(step, secrets);
    return secrets.fetchTokens(({ name }) => reads.includes(name));
  };
  const call = async (signal: AbortSignal, stopClock: () => void, progress: ProgressStore): Promise<ActionResult> => {
    const action = await registry.find(task.action ?? '');
    await fetchTokens();
    await takeTurn();
    await options.checkClaim();
    signal.throwIfAborted();
    const args = argumentsFor(action, { program, step }, task.args ?? '{}', secrets, {
      limits,
      now: Date.now(),
      random,
      note,
    });
    return action.run(args, {
      files: options.files,
      progress,
      toolbox: toolboxOf(step, { findAction: (name) => registry.find(name), findWorkflow: options.findWorkflow }),
      signal,
      limits,
      secrets,
      timeoutMs,
      stopClock,
      log: (message, level) => options.log(secrets.masker.text(message), level),
      idempotencyKey: idempotencyKey(task.run, task.key_task ?? task.id),
      attempt: task.attempt,
      traceparent: options.traceparent,
      claim: { run: task.run, id: task.id, claim: task.claim },
      run: { id: task.run_id, workflow: program.name },
      defaultSpace: program.defaultSpace,
    });
  };

  try {
    if (isChore) return { report: { kind: 'result', value: await options.doChore() }, bytes: 0 };
    if (task.throttle_ms) {
      // Attempts that took their starts and then waited for one token would all go at once.
      await fetchTokens();
      if (!(await throttle.start(options.signal))) return { report: { kind: 'early' }, bytes: 0 };
      if (task.kind === 'throttle') return done();
    }
    const renewTokens = async (signal: AbortSignal): Promise<boolean> =>
      secrets.dropCachedTokens() && (await fetchTokens().then(() => throttle.start(signal, REPEAT_WITHIN_MS)));
    const silenceMs = step?.kind === 'call' ? step.silenceMs : undefined;
    const report = await withTimeout(options.signal, timeoutMs, expired, (timed, stopClock) =>
      withSilence(timed, silenceMs, options.progress, (signal, progress) =>
        untilAborted(
          signal,
          withFreshTokens(
            () => call(signal, stopClock, progress),
            () => renewTokens(signal),
          ),
        ),
      ),
    );
    if (report.kind !== 'result') return { report, bytes: 0 };
    const { bytes, ...kept } = keepResult(report.value, secrets, limits);
    return { report: { kind: 'result', ...kept }, bytes };
  } catch (error) {
    if (options.isOneOfMany && error instanceof UnknownAction) return { report: { kind: 'declined' }, bytes: 0 };
    const { reason } = options.signal;
    // An uncaught error of a shared client is traced to the step that created the client, which may be innocent. So a
    // step fails for such an error only when it ran as the only suspect.
    const isOnlySuspect = task.crashes >= SUSPECT_AFTER_CRASHES && !wasAmongSuspects(task.claim);
    if (reason instanceof Stray && isOnlySuspect) return toFailure(reason, secrets, limits);
    return options.signal.aborted
      ? { report: { kind: 'lost', isCrash: reason instanceof Stray }, bytes: 0 }
      : toFailure(error, secrets, limits);
  }
}

/** Whatever an action gives after its signal is dropped: it may be half a result. */
function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): unknown => settlesWithin(ABORT_GRACE_MS, work).then(() => reject(signal.reason));
    signal.addEventListener('abort', onAbort);
    // The listener would keep the result in memory for as long as the attempt lasts.
    const end = (settle: () => void): void => {
      signal.removeEventListener('abort', onAbort);
      if (!signal.aborted) settle();
    };
    work.then(
      (result) => end(() => resolve(result)),
      (error) => end(() => reject(error)),
    );
  });
}

function toFailure(error: unknown, secrets: Secrets, limits: Limits): Performed {
  const { bytes, ...kept } = keepFailure(error, secrets, limits);
  return { report: { kind: 'failure', ...kept }, bytes };
}
