import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { findOnPath } from '../paths.ts';
import { withAttachment } from './attachment.ts';
import type { Exit } from './exit.ts';
import { groupsOfSessions, LINEAGE, sessionsUnder, signalGroup } from './processes.ts';
import type { Mark, Watchdog } from './watchdog.ts';

/** What a step leaves behind has this long to finish by itself, as a `tee` does, or to leave the group, as a daemon does. */
const SETTLE_MS = 200;
/** Between SIGTERM and SIGKILL. With the other two waits, it fits in the time that an aborted action has. */
const TERMINATE_MS = 1000;
/** A daemon can keep the step's pipes open for ever. */
const DRAIN_MS = 300;
const POLL_MS = 10;

const announceAndRun = (mark: Mark): string =>
  `${mark === '*' ? `export ${LINEAGE}=$PPID.$$.;` : ''} echo "${mark}$$" >&3; exec 3>&-; exec "$@"`;

export interface Command {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly stdin?: string;
  /** Text of any length, which the command finds in a file that is open as `ATTACHMENT_FD`. */
  readonly attachment?: string;
  /** An abort, or the worker's death, also ends the sessions that the command's descendants have started, as agents do for their tools. */
  readonly endsDescendants?: boolean;
  onStdout(bytes: Buffer): void;
  onStderr(text: string): void;
  /** The command itself has ended; what it left behind has not yet. */
  onExit(): void;
}

/** Runs a command in a process group of its own. When this settles, for whatever reason, the whole group has been ended. */
export async function runInGroup(command: Command, watchdog: Watchdog, abort: AbortSignal): Promise<Exit> {
  abort.throwIfAborted();
  const {
    argv: [shell = '', ...words],
    cwd,
    env,
  } = command;
  const { pipe } = watchdog;
  const bash = findOnPath('bash');
  if (!pipe || !bash) throw new Error('shell steps need bash on the PATH of the worker');
  const mark = command.endsDescendants ? '*' : '+';
  const child = withAttachment(command.attachment, (attached) =>
    spawn(bash, ['-pc', announceAndRun(mark), 'stepwell', shell === 'bash' ? bash : shell, ...words], {
      cwd,
      env,
      detached: true,
      stdio: [command.stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', pipe, ...attached],
    }),
  );
  // A command need not read all of its input.
  child.stdin?.on('error', () => {}).end(command.stdin);
  const exited = once(child.on('exit', command.onExit), 'exit');
  if (child.pid === undefined) await exited;
  const group = child.pid as number;
  watchdog.watch(group, mark);

  const streams = [child.stdout, child.stderr] as [Readable, Readable];
  streams[0].on('data', command.onStdout);
  streams[1].setEncoding('utf8').on('data', command.onStderr);

  await Promise.race([exited, new Promise((resolve) => abort.addEventListener('abort', resolve))]);
  if (abort.aborted) {
    // Found before the first signal, since a process that has lost its parent is nobody's descendant.
    const sessions = command.endsDescendants ? sessionsUnder(group) : [group];
    await terminate(() => groupsOfSessions(sessions));
  } else if (!(await becomes(() => !signalGroup(group, 0), SETTLE_MS))) await terminate(() => [group]);
  const [code, signal] = await exited;
  watchdog.forget(group);

  await becomes(() => streams.every(({ closed }) => closed), DRAIN_MS);
  for (const stream of streams) stream.destroy();
  return { code, signal };
}

/** SIGKILL goes by a timer, so that however busy the worker is, it comes before the step is given up on. */
async function terminate(findGroups: () => number[]): Promise<void> {
  const groups = findGroups().filter((group) => signalGroup(group, 'SIGTERM'));
  let isKilled = false;
  const kill = (): void => {
    for (const group of findGroups()) signalGroup(group, 'SIGKILL');
    isKilled = true;
  };
  const timer = setTimeout(kill, TERMINATE_MS);
  await becomes(() => isKilled || !groups.some((group) => signalGroup(group, 0)), Number.POSITIVE_INFINITY);
  clearTimeout(timer);
  kill();
}

/** Counts polls and not time, so that a stalled event loop cannot use the wait up before pending output is read. */
async function becomes(isTrue: () => boolean, withinMs: number): Promise<boolean> {
  for (let waited = 0; !isTrue(); waited += POLL_MS) {
    if (waited >= withinMs) return false;
    await sleep(POLL_MS);
  }
  return true;
}
