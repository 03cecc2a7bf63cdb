import { type ActionContext, ActionError, type ActionResult, type Registry, withTimeout } from '@stepwell/actions';
import {
  bounded,
  checkLimit,
  decode,
  encode,
  type Limits,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import type { ClaimedTask } from '@stepwell/store';
import { idempotencyKey } from '../checkpoint/active-run.ts';
import type { Report } from '../checkpoint/inputs.ts';
import { messageOf } from '../log.ts';
import { settlesWithin } from '../waiting.ts';

/** How long an aborted action has to stop before its step goes on without it. */
export const ABORT_GRACE_MS = 2000;

export interface AttemptOptions extends Pick<ActionContext, 'signal' | 'limits' | 'log'> {
  readonly registry: Registry;
}

export interface Performed {
  readonly report: Report;
  /** The size of its result. */
  readonly bytes: number;
}

/** Makes one attempt at a claimed task. It never throws. */
export async function perform(task: ClaimedTask, options: AttemptOptions): Promise<Performed> {
  // The work of a start or a yield is its checkpoint.
  if (task.kind !== 'call') return { report: { kind: 'result', value: null }, bytes: 0 };
  const timeoutMs = task.timeout_ms ?? undefined;
  const expired = () =>
    new ActionError({ code: 'timeout', message: `the step timed out after ${formatDuration(timeoutMs ?? 0)}` });
  try {
    const report = await withTimeout(options.signal, timeoutMs, expired, (signal) =>
      untilAborted(signal, call(task, { ...options, signal })),
    );
    return { report, bytes: report.kind === 'result' ? measure(report.value, options.limits) : 0 };
  } catch (error) {
    return options.signal.aborted
      ? { report: { kind: 'lost', isCrash: false }, bytes: 0 }
      : toFailure(error, options.limits);
  }
}

async function call(task: ClaimedTask, { registry, ...context }: AttemptOptions): Promise<ActionResult> {
  const action = await registry.find(task.action ?? '');
  context.signal.throwIfAborted();
  return action.run(decode(task.args ?? '{}') as ValueMap, {
    ...context,
    idempotencyKey: idempotencyKey(task.run, task.id),
    attempt: task.attempt,
    run: { id: task.run_id, workflow: task.workflow },
    timeoutMs: task.timeout_ms ?? undefined,
  });
}

/** Whatever an action gives after its signal is dropped: it may be half a result. */
function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => settlesWithin(ABORT_GRACE_MS, work).then(() => reject(signal.reason)));
    work.then(
      (result) => signal.aborted || resolve(result),
      (error) => signal.aborted || reject(error),
    );
  });
}

function measure(value: Value, limits: Limits): number {
  const bytes = Buffer.byteLength(encode(bounded(value, limits)));
  checkLimit(limits, 'valueBytes', bytes, 'the result');
  return bytes;
}

function toFailure(error: unknown, limits: Limits): Performed {
  if (!(error instanceof ActionError)) {
    const failure = { code: error instanceof ValueError ? error.code : 'action', message: messageOf(error) };
    return { report: { kind: 'failure', failure }, bytes: 0 };
  }
  const { failure, fallback } = error;
  try {
    return { report: { kind: 'failure', failure, fallback }, bytes: measure(fallback ?? null, limits) };
  } catch (tooLarge) {
    return toFailure(tooLarge, limits);
  }
}
