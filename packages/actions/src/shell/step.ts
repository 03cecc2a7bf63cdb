import os from 'node:os';
import { describe, type Value, type ValueMap } from '@stepwell/expressions';
import { type ActionContext, ActionError, invalidArguments } from '../action.ts';
import { isFolder, resolvePath } from '../paths.ts';
import { describeExit } from './exit.ts';
import { type Command, runInGroup } from './process-group.ts';
import { type LogMode, StreamLog } from './stream-log.ts';
import type { Watchdog } from './watchdog.ts';

type Reader = { push(text: string): void } | undefined;

export interface Step extends Pick<Command, 'argv' | 'cwd' | 'env' | 'stdin' | 'attachment'> {
  /** What reads each stream, beside the log. */
  readonly stdout: readonly Reader[];
  readonly stderr: readonly Reader[];
  /** A part that is undefined is left out. */
  result(exitCode: number): Record<string, Value | undefined>;
}

/** Runs the process of a shell or Python step, logs what it prints, and fails unless it exits with 0. */
export async function runStep(
  step: Step,
  args: ValueMap,
  watchdog: Watchdog,
  context: ActionContext,
  start = runInGroup,
): Promise<Value> {
  const mode = (args.get('logMode') ?? 'summary') as LogMode;
  const [outLog, errorLog] = [new StreamLog(mode, context), new StreamLog(mode, context)];
  const feed = (readers: readonly Reader[]) => (text: string) => {
    for (const reader of readers) reader?.push(text);
  };

  const command = {
    ...step,
    env: { ...step.env, PWD: step.cwd },
    onExit: context.stopClock,
    onStdout: feed([outLog, ...step.stdout]),
    onStderr: feed([errorLog, ...step.stderr]),
  };
  const exit = await start(command, watchdog, context.signal)
    .catch((error) =>
      Promise.reject(
        cannotStart(
          error.code === 'E2BIG' ? 'it and its environment are larger than the system allows' : error.message,
        ),
      ),
    )
    .finally(() => {
      outLog.end();
      errorLog.end();
    });

  const exitCode = exit.code ?? 128 + os.constants.signals[exit.signal ?? 'SIGKILL'];
  const result = (): ValueMap =>
    new Map(
      Object.entries(step.result(exitCode)).filter((part): part is [string, Value & {}] => part[1] !== undefined),
    );
  if (exitCode === 0) return result();
  const failure = {
    code: 'exit',
    message: describeExit('the command', exit, errorLog.lastLine),
    detailsJson: JSON.stringify({ exitCode }),
  };
  throw new ActionError(failure, args.get('raiseForStatus') === false ? result() : undefined);
}

export function findFolder(given: Value, workspace: string): string {
  if (given !== null && typeof given !== 'string')
    throw invalidArguments(`"working-directory" must be text, but is ${describe(given)}`);
  const folder = resolvePath(workspace, given ?? '');
  if (!isFolder(folder)) throw cannotStart(`there is no folder ${folder}`);
  return folder;
}

export function cannotStart(reason: string): ActionError {
  return new ActionError({ code: 'start_failed', message: `the command could not start: ${reason}` });
}
