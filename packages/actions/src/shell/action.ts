import path from 'node:path';
import type { ValueMap } from '@stepwell/expressions';
import { PYTHON_ACTION, SHELL_ACTION } from '@stepwell/language';
import type { Action, ActionContext } from '../action.ts';
import { pythonAction } from '../python/action.ts';
import { JsonLine, Tail, WholeOutput } from './capture.ts';
import { buildEnvironment, isInScope } from './environment.ts';
import { type Job, jobOf } from './job.ts';
import { findFolder, runStep, type Step } from './step.ts';
import { packValues, READ_VALUES } from './values.ts';
import type { Watchdog } from './watchdog.ts';

export interface ShellOptions {
  /** Where commands run, and where a relative `working-directory` starts. */
  readonly workspace: string;
  /** Set on a fleet, where a frozen worker's tasks go to another. */
  readonly databaseUrl?: string;
}

/** The actions that run a file's own code. Only a compiler writes their arguments, so no `call` can name them. */
export function commandActions({ workspace }: ShellOptions, watchdog: Watchdog): Record<string, Action> {
  return {
    [SHELL_ACTION]: shellAction(workspace, watchdog),
    [PYTHON_ACTION]: { ...pythonAction(workspace, watchdog), isOutward: true },
  };
}

function shellAction(workspace: string, watchdog: Watchdog): Action {
  return {
    isOutward: true,
    async run(args, context) {
      const job = jobOf(args, context);
      try {
        await context.secrets.fetchTokens((secret) => isInScope(secret, job));
        await job?.saveFiles();
        context.signal.throwIfAborted();
        const step = shellStep(args, job, workspace, context);
        return { kind: 'result', value: await runStep(step, args, watchdog, context) };
      } finally {
        job?.cleanUp();
      }
    },
  };
}

export function shellStep(args: ValueMap, job: Job | undefined, workspace: string, context: ActionContext): Step {
  // First, since it adds to what is masked.
  const env = buildEnvironment(args, job, workspace, context);
  const values = packValues(args, context);
  const stdout = args.get('keepsStdout') ? new WholeOutput(context.limits) : undefined;
  const stderr = args.get('keepsStderr') ? new Tail(context.secrets) : undefined;
  const output = args.get('keepsOutput') ? new JsonLine(context.limits) : undefined;
  return {
    argv: toArgv(String(args.get('shell') ?? 'bash'), (values ? READ_VALUES : '') + String(args.get('command'))),
    cwd: findFolder(args.get('folder') ?? null, workspace),
    env,
    attachment: values,
    stdout: [stdout, output],
    stderr: [stderr],
    result: (exitCode, files) => ({
      stdout: stdout?.read(files),
      stderr: stderr?.read(),
      exitCode,
      output: output?.read(),
      outputs: job?.outputs(),
    }),
  };
}

/** bash gets `-e -o pipefail`, so that a failed `pg_dump | gzip` is not a backup. */
function toArgv(shell: string, command: string): string[] {
  return [shell, ...(path.basename(shell) === 'bash' ? ['-e', '-o', 'pipefail'] : []), '-c', command];
}
