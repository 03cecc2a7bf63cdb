import { faultOfScriptPath } from '@stepwell/actions';
import type { Definition } from '@stepwell/engine';
import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { compile, formatDiagnostics } from '@stepwell/language';
import { WorkspaceError } from './files.ts';

/** Of the path, in a workflow's name. */
const MAX_SHOWN = 121;
const CATALOG = { names: [], find: () => ({}) };

/** The workflow that a script's runs are listed under. */
export function scriptWorkflowName(path: string): string {
  return `script:${path.length > MAX_SHOWN ? `…${path.slice(1 - MAX_SHOWN).toWellFormed()}` : path}`;
}

/**
 * The one-step workflow whose run is an execution of the script at `path`, which is from the workspace's root.
 * Throws where the path is not a script's.
 */
export function scriptWorkflow(path: string, { timeoutMs }: { timeoutMs?: number } = {}): Definition {
  const fault = faultOfScriptPath(path);
  if (fault) throw new WorkspaceError(`${path} ${fault}`);
  const source = [
    `name: ${JSON.stringify(scriptWorkflowName(path))}`,
    'steps:',
    '  script:',
    '    call: script.run',
    ...(timeoutMs === undefined ? [] : [`    timeout: ${timeoutMs}ms`]),
    '    args:',
    // As a string within an expression, a path that holds "${" stays text.
    `      path: ${JSON.stringify(`\${${JSON.stringify(path)}}`)}`,
    `      input: \${args}`,
    `      trigger: \${trigger}`,
    '    result: result',
    '  done:',
    `    return: \${result}`,
    '',
  ].join('\n');
  const { program, diagnostics } = compile(source, { defaultName: 'script', catalog: CATALOG, limits: DEFAULT_LIMITS });
  if (!program) throw new WorkspaceError(formatDiagnostics(path, source, diagnostics));
  return { file: path, source, program: { ...program, isScript: true } };
}
