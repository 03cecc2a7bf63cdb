import { DEFAULT_LIMITS, decode, fromPlain } from '@stepwell/expressions';
import { compile } from '@stepwell/language';
import { State, transition } from '../src/index.ts';

const catalog = { names: [], find: (name) => ({ waits: name === 't.wait', isAtomic: name === 't.atomic' }) };

export function compileOrThrow(text) {
  const { program, diagnostics } = compile(text, { defaultName: 'w', catalog, limits: DEFAULT_LIMITS });
  if (!program) throw new Error(JSON.stringify(diagnostics));
  return JSON.parse(JSON.stringify(program));
}

/**
 * Drives the machine on a made-up clock. A call takes `ms`, fails its first `fails` attempts (or all, with `true`), and
 * otherwise gives `v`. `between` may swap the state after each event, as a restart would. `isDown` fails more calls, and
 * `afterEnd` may give an event that reopens the run. `argsOf` makes these arguments of a call's own. `from` has a state
 * and an event to begin with, in place of a start.
 */
export function simulate(
  program,
  {
    inputs = {},
    limits,
    cancelAt,
    yieldEvery,
    hostOf,
    isDown,
    afterEnd,
    from,
    argsOf = (args) => args,
    between = (state) => state,
  } = {},
) {
  const seen = { calls: [], succeeded: [], commands: [], failures: [], notes: [], peak: 0 };
  const pending = new Map();
  let [state, now, moves, order] = [from?.state ?? new State(), 0, 0, 0];
  const schedule = (task, at, outcome, call) => pending.set(task, { task, at, outcome, call, order: order++ });
  const attempt = (task, at, call) => {
    const { ms = 0, fails = 0, v = null, failures, failure = failures?.[call.attempt - 1] } = call.args;
    const isFailing = fails === true || call.args.command === 'fail' || call.attempt <= fails || isDown?.(call.args.k);
    const outcome = isFailing
      ? { kind: 'failure', failure: { code: 'boom', message: `${call.args.k} broke`, ...failure } }
      : { kind: 'result', value: fromPlain(v) };
    schedule(task, at + ms, outcome, {
      ...call,
      at,
      locks: [...locks.values()].filter(({ isHeld }) => isHeld).map(({ key }) => key),
    });
  };
  const locks = new Map();
  const holdersOf = (key) => [...locks.values()].filter((lock) => lock.key === key && lock.isHeld);
  const grantLocks = () => {
    for (const lock of locks.values()) {
      if (lock.isHeld || holdersOf(lock.key).length >= lock.limit) continue;
      lock.isHeld = true;
      schedule(lock.task, now, { kind: 'result', value: null });
    }
  };
  const world = () => ({
    limits: { ...DEFAULT_LIMITS, ...limits },
    now,
    random: () => 0,
    run: () => new Map([['id', 'r']]),
    idempotencyKey: (task) => `key-${task}`,
    shouldYield: () => yieldEvery !== undefined && ++moves % yieldEvery === 0,
  });

  if (cancelAt !== undefined) schedule('cancel', cancelAt);
  events: for (let event = from?.event ?? { kind: 'start', inputs: decode(JSON.stringify(inputs)) }, last; ; ) {
    const { commands, failures, notes } = transition(program, state, event, world());
    seen.notes.push(...notes);
    seen.commands.push(...commands);
    seen.failures.push(...failures);
    for (const command of commands) {
      const { kind, task } = command;
      if (kind === 'finish') {
        if (locks.size > 0) throw new Error('the run has ended, and still has a lock');
        pending.delete('cancel');
        state = between(state);
        event = afterEnd?.(command.ending, { program, state, commands: seen.commands });
        if (event) {
          pending.clear();
          continue events;
        }
        const { outputJson, failure, status } = command.ending;
        return {
          ...seen,
          status,
          outputJson,
          output: outputJson && JSON.parse(outputJson),
          failure,
          now,
          state,
          left: [...pending.keys()],
        };
      }
      if (kind === 'call')
        attempt(task, now, { args: argsOf(JSON.parse(command.argsJson), command), item: command.item, attempt: 1 });
      if (kind === 'retry') attempt(task, command.dueAt, { ...last.call, attempt: last.call.attempt + 1 });
      if (kind === 'setTimer') schedule(task, command.dueAt, { kind: 'result', value: null });
      if (kind === 'throttle') schedule(task, now + command.throttle.intervalMs, { kind: 'result', value: null });
      if (kind === 'lock') locks.set(task, { ...command });
      if (kind === 'lock' && command.dueAt)
        schedule(task, command.dueAt, { kind: 'failure', failure: { code: 'timeout', message: 'locked' } });
      if (kind === 'unlock') locks.delete(task);
      if (kind === 'yield') schedule(task, -1, { kind: 'result', value: null });
      if (kind === 'cancel') schedule(task, now, { kind: 'cancelled' });
      if (kind === 'clearTimer') pending.delete(task);
    }
    grantLocks();
    seen.peak = Math.max(seen.peak, [...pending.values()].filter(({ call }) => call).length);
    state = between(state);

    last = [...pending.values()].reduce(
      (a, b) => (!a || b.at < a.at || (b.at === a.at && b.order < a.order) ? b : a),
      undefined,
    );
    if (!last) throw new Error('the run is stuck: it has not finished, and waits for nothing');
    pending.delete(last.task);
    now = Math.max(now, last.at);
    if (last.call)
      seen.calls.push({ ...last.call.args, at: last.call.at, item: last.call.item, locks: last.call.locks });
    if (last.call && last.outcome.kind === 'result') seen.succeeded.push(last.call.args.k);
    event =
      last.task === 'cancel'
        ? { kind: 'cancel' }
        : {
            kind: 'outcome',
            task: last.task,
            outcome: last.outcome,
            place: hostOf && { host: hostOf(last.task), labels: [] },
          };
  }
}
