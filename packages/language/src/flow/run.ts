import type { Instruction } from '../program.ts';
import { compileShell, readEnv } from '../shell.ts';
import type { Fields } from '../source/fields.ts';
import { EFFECT_NAMES, readTarget, type Site } from './context.ts';

export function compileRun(site: Site, step: Fields): Instruction {
  const { expressions, workflowEnv } = site.file;
  const command = step.node('run');
  const template = command?.kind === 'scalar' ? /\$\{((?:args|secrets|run|step)\.\w+)\}/.exec(command.written) : null;
  if (command && template) {
    const hint = `add "env: {NAME: '${template[0]}'}" to the step, and write "$NAME" in the command`;
    step.diagnostics.warn(command.offset, `"run" is not a template: the shell gets ${template[0]} as it stands`, hint);
  }
  const call = compileShell(step, {
    workflowEnv,
    env: readEnv(step, (node) => expressions.read(node)),
    folder: step.has('working-directory') ? expressions.read(step.node('working-directory')) : undefined,
  });
  site.scope.use(call.args, EFFECT_NAMES);
  return { ...call, result: readTarget(site, step, 'result') };
}
