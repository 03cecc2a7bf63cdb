import path from 'node:path';
import { encode, tryParseJson, type Value, type ValueMap } from '@stepwell/expressions';
import type { Action, ActionContext } from '../action.ts';
import { findProgram, isFile } from '../paths.ts';
import { ATTACHMENT_FD } from '../shell/attachment.ts';
import { Tail, WholeOutput } from '../shell/capture.ts';
import { buildEnvironment, isInScope } from '../shell/environment.ts';
import { cannotStart, findFolder, runStep, type Step } from '../shell/step.ts';
import type { Watchdog } from '../shell/watchdog.ts';
import { BUNDLED_SCRIPTS } from './bundled.ts';

/** Runs code of any length as `-c` would: as `__main__`, with the folder's modules importable. */
const RUN_ATTACHMENT = `exec(compile(open(${ATTACHMENT_FD}, "rb").read(), "<code>", "exec"))`;
const PLAIN_STREAMS = { PYTHONUTF8: '1', PYTHONIOENCODING: 'utf-8', PYTHONUNBUFFERED: '1' };

export function pythonAction(workspace: string, watchdog: Watchdog): Action {
  return {
    async run(args, context) {
      await context.secrets.fetchTokens((secret) => isInScope(secret));
      context.signal.throwIfAborted();
      return { kind: 'result', value: await runStep(pythonStep(args, workspace, context), args, watchdog, context) };
    },
  };
}

export function pythonStep(args: ValueMap, workspace: string, context: ActionContext): Step {
  const env = buildEnvironment(args, undefined, workspace, context);
  const cwd = findFolder(args.get('folder') ?? null, workspace);
  const name = String(args.get('python') ?? 'python3');
  const python = findProgram(name, env.PATH, cwd);
  if (!python)
    throw cannotStart(`there is no Python interpreter "${name}"; install it, or name another with the key "python"`);

  const { file, code } = findCode(args, cwd);
  const [stdout, stderr] = [new WholeOutput(context.limits), new Tail(context.secrets)];
  return {
    argv: file ? [python, file] : [python, '-c', RUN_ATTACHMENT],
    cwd,
    env: { ...env, ...PLAIN_STREAMS },
    stdin: encode(args.get('stdin') ?? null),
    attachment: code,
    stdout: [stdout],
    stderr: [stderr],
    result(exitCode, files) {
      const text = stdout.read(files);
      return { stdout: text, stderr: stderr.read(), exitCode, data: toData(text) };
    },
  };
}

function findCode(args: ValueMap, cwd: string): { file?: string; code?: string } {
  const script = args.get('script') ?? null;
  if (script === null) return { code: String(args.get('code') ?? '') };
  const file = path.resolve(cwd, String(script));
  if (isFile(file)) return { file };
  const code = BUNDLED_SCRIPTS.get(String(script));
  if (code === undefined) throw cannotStart(`there is no script ${file}`);
  return { code };
}

function toData(stdout: Value): ValueMap {
  const value = typeof stdout === 'string' ? tryParseJson(stdout, { keepsWholeFloats: true }) : undefined;
  if (value instanceof Map) return value;
  return new Map<string, Value>(value === undefined ? [] : [['result', value]]);
}
