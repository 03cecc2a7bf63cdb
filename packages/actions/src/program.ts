import { isUtf8 } from 'node:buffer';
import { checkLimit } from '@stepwell/expressions';
import type { ActionContext } from './action.ts';
import { ActionError } from './errors.ts';
import { notUtf8 } from './shell/capture.ts';
import { buildEnvironment } from './shell/environment.ts';
import { describeExit } from './shell/exit.ts';
import { runInGroup } from './shell/process-group.ts';
import { StreamLog } from './shell/stream-log.ts';
import type { Watchdog } from './shell/watchdog.ts';

export interface Invocation {
  /** What messages call it. */
  readonly label: string;
  readonly argv: readonly string[];
  readonly cwd: string;
  /** On top of what a shell step sees. Undefined takes a variable away. */
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: string;
  /** Keeps stdout out of a failure's message too. */
  readonly printsSecret?: boolean;
  /** As for a `Command`. */
  readonly endsDescendants?: boolean;
}

/** Runs a program on an action's behalf, and gives its stdout, which is never logged. Its stderr is. */
export async function readProgram(invocation: Invocation, watchdog: Watchdog, context: ActionContext): Promise<string> {
  const { label, argv, cwd, stdin, endsDescendants } = invocation;
  const env = { ...buildEnvironment(new Map(), undefined, cwd, context), ...invocation.env, PWD: cwd };
  const log = new StreamLog('summary', context);
  const overflow = new AbortController();
  const pieces: Buffer[] = [];
  let bytes = 0;
  const onStdout = (piece: Buffer): void => {
    bytes += piece.length;
    if (bytes > context.limits.valueBytes) overflow.abort();
    else pieces.push(piece);
  };

  const command = {
    argv,
    cwd,
    env,
    stdin,
    endsDescendants,
    onStdout,
    onStderr: (text: string) => log.push(text),
    onExit() {},
  };
  const exit = await runInGroup(command, watchdog, AbortSignal.any([context.signal, overflow.signal]))
    .catch((error) => {
      const isPermanent = error.code === 'E2BIG';
      const reason = isPermanent ? 'its arguments are larger than the system allows' : error.message;
      throw new ActionError({ code: 'start_failed', message: `${label} could not start: ${reason}`, isPermanent });
    })
    .finally(() => log.end());
  context.signal.throwIfAborted();
  checkLimit(context.limits, 'valueBytes', bytes, `what ${label} has printed so far`);
  const printed = Buffer.concat(pieces);
  const stdout = printed.toString();
  if (exit.code === 0 && !isUtf8(printed)) throw notUtf8(`what ${label} has printed`);
  if (exit.code === 0) return stdout;

  // Some programs tell of a failure, such as a missing sign-in, on stdout.
  const told = invocation.printsSecret ? '' : stdout;
  const lastLine = log.lastLine || context.secrets.masker.text(told).trimEnd().split('\n').at(-1) || '';
  throw new ActionError({
    code: 'exit',
    message: describeExit(label, exit, lastLine),
    detailsJson: JSON.stringify({ exitCode: exit.code }),
  });
}
