import path from 'node:path';
import { faultOfScriptPath, isWithin, permanentError } from '@stepwell/actions';
import { parseDurationMs } from '@stepwell/language';
import { readText, type Settings } from '@stepwell/workspace';

const DEFAULT_TIMEOUT_MS = 300_000;

export interface ScriptFile {
  /** From the workspace's root. */
  readonly path: string;
  readonly source: string;
  readonly timeoutMs: number;
  /** The workflow in whose folder it lies. */
  readonly folder?: string;
}

export function readScript({ workspace, limits }: Settings, given: string): ScriptFile {
  const file = path.resolve(workspace, given);
  const fault = faultOfScriptPath(given) ?? (isWithin(workspace, file) ? undefined : 'is outside the workspace');
  if (fault) throw permanentError('invalid_arguments', `${given} ${fault}`);
  const relative = path.relative(workspace, file);
  let source: string;
  try {
    source = readText(file, limits);
  } catch (error) {
    throw permanentError(
      'script',
      (error as Error).message.replace(file, () => relative),
    );
  }
  const folder = /^workflows\/([^/]+)\//.exec(relative)?.[1];
  return { path: relative, source, timeoutMs: readTimeout(relative, source), folder };
}

/** From a `@timeout` among the comments that the file begins with. */
function readTimeout(file: string, source: string): number {
  for (const [at, line] of source.split('\n').entries()) {
    if (!/^\s*(\/[/*]|\*|--|#!|$)/.test(line)) break;
    const written = /^\s*(?:\/\/|--)\s*@timeout\b(.*)/.exec(line)?.[1];
    if (written === undefined) continue;
    const ms = parseDurationMs(written);
    if (ms) return ms;
    throw permanentError('script', `${file}:${at + 1}: @timeout must be a duration above zero, such as 30s or 1h`);
  }
  return DEFAULT_TIMEOUT_MS;
}
