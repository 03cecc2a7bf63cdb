import os from 'node:os';
import { StringDecoder } from 'node:string_decoder';
import { describe, formatCount, type Value, type ValueMap } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError, invalidArguments } from '../errors.ts';
import { PendingFiles } from '../files/files.ts';
import { isFolder, resolvePath } from '../paths.ts';
import { takeTurn } from '../turns.ts';
import { describeExit } from './exit.ts';
import { type Command, runInGroup } from './process-group.ts';
import { type LogMode, StreamLog } from './stream-log.ts';
import type { Watchdog } from './watchdog.ts';

type Reader<Piece> = { push(piece: Piece): void; close?(): void } | undefined;

export interface Step extends Pick<Command, 'argv' | 'cwd' | 'env' | 'stdin' | 'attachment'> {
  /** What reads each stream, beside the log. */
  readonly stdout: readonly Reader<Buffer>[];
  readonly stderr: readonly Reader<string>[];
  /** A part that is undefined is left out. */
  result(exitCode: number, files: PendingFiles): Record<string, Value | undefined>;
}

/** Runs the process of a shell or Python step, logs what it prints, and fails unless it exits with 0. */
export async function runStep(
  step: Step,
  args: ValueMap,
  watchdog: Watchdog,
  context: ActionContext,
  start = runInGroup,
): Promise<Value> {
  try {
    return await runAndRead(step, args, watchdog, context, start);
  } finally {
    for (const reader of step.stdout) reader?.close?.();
  }
}

async function runAndRead(
  step: Step,
  args: ValueMap,
  watchdog: Watchdog,
  context: ActionContext,
  start: typeof runInGroup,
): Promise<Value> {
  const mode = (args.get('logMode') ?? 'summary') as LogMode;
  const [outLog, errorLog] = [new StreamLog(mode, context), new StreamLog(mode, context)];
  const feed =
    <Piece>(readers: readonly Reader<Piece>[]) =>
    (piece: Piece) => {
      for (const reader of readers) reader?.push(piece);
    };
  const decoder = new StringDecoder();

  const command = {
    ...step,
    env: { ...step.env, PWD: step.cwd },
    onExit: context.stopClock,
    onStdout: feed<Buffer>([{ push: (bytes) => outLog.push(decoder.write(bytes)) }, ...step.stdout]),
    onStderr: feed([errorLog, ...step.stderr]),
  };
  const exit = await start(command, watchdog, context.signal)
    .catch((error) => Promise.reject(cannotStart(error.code === 'E2BIG' ? explainTooLarge(step) : error.message)))
    .finally(() => {
      outLog.push(decoder.end());
      outLog.end();
      errorLog.end();
    });

  const exitCode = exit.code ?? 128 + os.constants.signals[exit.signal ?? 'SIGKILL'];
  const result = async (): Promise<ValueMap> => {
    await takeTurn();
    const files = new PendingFiles();
    const parts = Object.entries(step.result(exitCode, files));
    await files.store(context);
    return new Map(parts.filter((part): part is [string, Value & {}] => part[1] !== undefined));
  };
  if (exitCode === 0) return result();
  const failure = {
    code: 'exit',
    message: describeExit('the command', exit, errorLog.lastLine),
    detailsJson: JSON.stringify({ exitCode }),
  };
  throw new ActionError(failure, args.get('raiseForStatus') === false ? await result() : undefined);
}

/** Linux takes 128 KiB for one variable or argument, and a few MiB for all. */
function explainTooLarge({ argv, env }: Step): string {
  const parts = [
    ...Object.entries(env).map(([name, value = '']) => ({
      what: `the variable ${name}`,
      bytes: Buffer.byteLength(value),
    })),
    ...argv.map((word) => ({ what: "the command's text", bytes: Buffer.byteLength(word) })),
  ];
  const { what, bytes } = parts.reduce((most, one) => (one.bytes > most.bytes ? one : most));
  return `it and its environment are larger than the system allows. The largest part is ${what}, with ${formatCount(bytes)} bytes; file.write can put that in a file`;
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
