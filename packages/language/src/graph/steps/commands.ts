import { type Expression, GRAPH_FUNCTIONS, literal } from '@stepwell/expressions';
import { type Arguments, apply, code, constant, listOf, mapOf, variable } from '../../build.ts';
import { PYTHON, SHELL_STEP } from '../../keys/graph-steps.ts';
import { PYTHON_ACTION, readEnv, SHELL_ACTION } from '../../shell.ts';
import { placeValues } from '../command.ts';
import { loopsAround } from '../names.ts';
import type { Compile, Site } from '../site.ts';
import { resultsIn, VARIABLES } from '../variables.ts';

const EXIT_DATA = '{exit_code: got.exitCode, stdout_truncated: false, stderr_truncated: false}';

function addCommand(site: Site, action: string, own: Arguments): void {
  const { file, step, texts, body } = site;
  const token = site.auth();
  const env = readEnv(step.fields, (node) => texts.read(node));
  const auth = token && mapOf({ REVKA_AUTH_TOKEN: token, REVKA_AUTH_KIND: literal('token') });
  const args = {
    ...own,
    folder: file.folder,
    workflowEnv: file.workflowEnv,
    env: auth && env ? apply('map.merge', auth, env) : (auth ?? env),
    raiseForStatus: step.block.boolean('allow_failure') ? literal(false) : undefined,
  };
  body.add('run', site.call(action, args, { usesHost: true }));
}

export const compileShell: Compile = (site) => {
  const { block } = site.step;
  block.only(SHELL_STEP);
  const node = block.node('command');
  const isText = block.parsed('command', 'a command', (written) => (written.includes('\0') ? undefined : written));
  const parts = isText && node?.kind === 'scalar' ? site.texts.split(node) : [];
  const values = parts.filter((part) => typeof part !== 'string');
  const { command, integers, faults } = placeValues(parts.map((part) => (typeof part === 'string' ? part : null)));
  for (const { index, message, hint } of faults)
    block.diagnostics.error(values[index]?.offset ?? block.offset, message, hint);

  addCommand(site, SHELL_ACTION, {
    command: literal(command),
    values: listOf(values.map(({ expression }) => expression)),
    integers: listOf(integers.map(literal)),
    keepsStdout: literal(true),
    keepsStderr: literal(true),
  });
  return { output: code('got.stdout'), error: code('got.exitCode ? got.stderr : ""'), output_data: code(EXIT_DATA) };
};

export const compilePython: Compile = (site) => {
  const { step, texts } = site;
  const { block } = step;
  block.only(PYTHON);
  const [source, script] = [block.node('code'), site.word('script')];
  const program = site.word('code') !== undefined && source?.kind === 'scalar' ? source.written : undefined;
  if ((program === undefined) === (script === undefined))
    block.diagnostics.error(block.offset, 'a python step has either "code" or "script"');
  // Neither is interpolated, but a step that one of them names in this way comes first.
  for (const [, id = ''] of `${program} ${script}`.matchAll(/\$\{([^.{}]+)[.}]/g)) {
    const on = site.file.outline.byId.get(id);
    if (on) step.dependencies.push({ on, offset: block.offset, kind: 'read' });
  }

  const args = block.map('args') && block.node('args');
  const context: Expression = mapOf({
    inputs: variable('args'),
    step_results: apply(
      GRAPH_FUNCTIONS.dataOfAll,
      listOf(
        [
          VARIABLES.results,
          ...loopsAround(step)
            .reverse()
            .map(({ id }) => resultsIn(id)),
        ].map(variable),
      ),
    ),
    run_id: code('run.id'),
    session_id: literal(''),
  });
  addCommand(site, PYTHON_ACTION, {
    code: constant(program),
    script: constant(script),
    python: constant(site.word('python')),
    stdin: mapOf({ args: args ? texts.value(args, 'template') : mapOf({}), context }),
  });
  return {
    output: code('got.stdout'),
    error: code('got.stderr'),
    output_data: code(`map.merge(${EXIT_DATA}, got.data)`),
  };
};
