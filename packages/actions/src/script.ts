import type { Value, ValueMap } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ActionContext, atLoad, builtIn } from './action.ts';
import { invalidArguments } from './errors.ts';
import { means, optionalMap, optionalValue } from './schemas.ts';

export interface ScriptRequest {
  /** From the workspace's root. */
  readonly path: string;
  readonly input?: Value;
  readonly trigger?: ValueMap;
}

export type RunScript = (request: ScriptRequest, context: ActionContext) => Promise<Value>;

const LANGUAGES = 'a .js, .mjs or .lua file';

/** Completes a sentence that starts with the script's path, where it cannot be run. */
export function faultOfScriptPath(path: string): string | undefined {
  if (/\.janet$/i.test(path)) return `is a Janet script, and Janet is not supported: rewrite it as ${LANGUAGES}`;
  return /^\P{Cc}+\.(m?js|lua)$/iu.test(path) ? undefined : `must be ${LANGUAGES}`;
}

const SHAPE = {
  path: means("From the workspace's root", z.string().describe(`the path of ${LANGUAGES}`)),
  input: means('Becomes `g.input`', optionalValue),
  trigger: means('Becomes `g.trigger`', optionalMap),
};

/** Only its arguments are known here, so that a file is checked without the scripts' runtime. */
export function scriptRun(run: RunScript): Action {
  const action = builtIn('Runs a script, and gives its result', SHAPE, async (args, context) => ({
    kind: 'result',
    value: await run(args, context),
  }));
  const check = (path: Value): string | undefined => faultOfScriptPath(typeof path === 'string' ? path : '');
  const checkArguments = (args: ValueMap): void => {
    action.checkArguments?.(args);
    const path = args.get('path') ?? null;
    const fault = check(path);
    if (fault) throw invalidArguments(`${path} ${fault}`);
  };
  return { ...atLoad(action, { path: { check } }), checkArguments };
}
