import { type Expression, literal } from '@stepwell/expressions';
import { type Arguments, mapOf } from './build.ts';
import { ENV_NAME, LABEL, SHELL, TASK } from './keys/common.ts';
import type { Instruction } from './program.ts';
import type { Fields } from './source/fields.ts';
import type { Node } from './source/tree.ts';

/** The action behind every style's shell steps. `call` cannot name it, so a command is always the file's own text. */
export const SHELL_ACTION = 'run';

export const PYTHON_ACTION = 'python';

/** What `continue-on-error` passes over, beside a non-zero exit. */
const FORGIVEN = ['timeout', 'start_failed'];

/** Reads an `env` map. A number or a boolean arrives as it was typed; `readText` compiles the rest. */
export function readEnv(owner: Fields, readText: (node: Node) => Expression): Expression | undefined {
  const env = owner.map('env');
  if (!env) return undefined;
  const entries = Array.from(env.entries, ([name, { keyOffset, node }]) => {
    if (!ENV_NAME.test(name))
      env.diagnostics.error(keyOffset, `"${name}" cannot be the name of an environment variable`);
    if (node.kind !== 'scalar')
      env.diagnostics.error(node.offset, `the value of ${name} must be text, not a ${node.kind}`, 'put it in quotes');
    const isTyped = node.kind === 'scalar' && typeof node.value !== 'string';
    return [literal(name), isTyped ? literal(node.value === null ? '' : node.written) : readText(node)] as const;
  });
  return { kind: 'map', entries };
}

export function readLabel(fields: Fields): string | undefined {
  const wanted = 'one label of up to 63 letters, digits, "_", "." and "-"';
  return fields.textThat('runs-on', wanted, isLabel);
}

/** Where a step's effect may happen, and whether it may happen again after a crash. */
export function readTask(step: Fields): { atMostOnce: boolean; label?: string } {
  return { atMostOnce: TASK.read(step, 'interrupted') === 'fail', label: readLabel(step) };
}

export function isLabel(text: string): boolean {
  return LABEL.test(text);
}

/** A shell step, from the keys that all styles share and the arguments that its own style adds. */
export function compileShell(step: Fields, more: Arguments): Extract<Instruction, { kind: 'call' }> {
  const node = step.node('run');
  const command = step.parsed('run', 'a command', (written) =>
    written === '' || written.includes('\0') ? undefined : written,
  );
  const isForgiving = step.boolean('continue-on-error') ?? false;
  const args = mapOf({
    // Not trimmed: a here-document needs its last line end.
    command: literal(command !== undefined && node?.kind === 'scalar' ? node.written : ''),
    shell: literal(
      step.parsed('shell', 'one program, with no arguments', (written) => (/\s/.test(written) ? undefined : written)) ??
        null,
    ),
    logMode: step.has('log_level') ? literal(SHELL.read(step, 'log_level') ?? null) : more.logMode,
    raiseForStatus: isForgiving ? literal(false) : undefined,
    ...Object.fromEntries(Object.entries(more).filter(([name]) => name !== 'logMode')),
  });
  return {
    kind: 'call',
    action: SHELL_ACTION,
    args,
    policy: {},
    ...readTask(step),
    usesHost: true,
    forgives: isForgiving ? FORGIVEN : undefined,
  };
}
