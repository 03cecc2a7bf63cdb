import { type Limits, nameLimit } from '@stepwell/expressions';
import type { Catalog } from './catalog.ts';
import { compileFlow } from './flow/compile.ts';
import type { File } from './flow/context.ts';
import { ExpressionReader } from './flow/expressions.ts';
import { compileGraph } from './graph/compile.ts';
import { readEarly, readHeader } from './header/header.ts';
import { checkTriggerInputs } from './header/trigger-inputs.ts';
import { onlySignals } from './header/triggers.ts';
import { asWritten, compileJob, stepIdsOf } from './job/compile.ts';
import { FLOW_FILE } from './keys/flow.ts';
import { GRAPH_FILE } from './keys/graph.ts';
import { JOB_FILE } from './keys/job.ts';
import type { Program } from './program.ts';
import { readEnv } from './shell.ts';
import { type Diagnostic, Diagnostics } from './source/diagnostics.ts';
import { Fields } from './source/fields.ts';
import { nameForeign } from './source/foreign.ts';
import type { Node } from './source/tree.ts';
import { readYaml } from './source/yaml.ts';

const STYLE_KEYS = { flow: FLOW_FILE, job: JOB_FILE, graph: GRAPH_FILE };
type Style = keyof typeof STYLE_KEYS;
const GRAPH_MARKS = ['type', 'action', 'depends_on', 'agent', 'agent_hints'];
/** Finds the name of a file that is not YAML. */
const NAME_LINE = /^name: +(["']?)([^\s"'#](?:[^\n"'#]*[^\s"'#])?)\1/m;

export interface CompileOptions {
  /** The workflow's name where the file gives none. */
  readonly defaultName: string;
  readonly catalog: Catalog;
  readonly limits: Limits;
}

export interface Compiled {
  /** Absent where any diagnostic is an error. */
  readonly program?: Program;
  /** The workflow's name, as far as the file can be read. */
  readonly name: string;
  readonly diagnostics: readonly Diagnostic[];
}

/** Compiles the text of a workflow file, finding all of its faults in one pass. */
export function compile(text: string, options: CompileOptions): Compiled {
  const diagnostics = new Diagnostics(text);
  const program = compileFile(diagnostics, options);
  const name = program?.name ?? NAME_LINE.exec(diagnostics.text)?.[2] ?? options.defaultName;
  return { program: diagnostics.hasErrors ? undefined : program, name, diagnostics: diagnostics.list() };
}

function compileFile(diagnostics: Diagnostics, options: CompileOptions): Program | undefined {
  const { limits } = options;
  if (Buffer.byteLength(diagnostics.text) > limits.fileBytes) {
    return diagnostics.error(0, `the file is over ${nameLimit(limits, 'fileBytes')}`);
  }
  const tree = readYaml(diagnostics, limits);
  if (!tree) return undefined;
  const foreign = nameForeign(tree);
  if (foreign) return diagnostics.error(tree.offset, ...foreign);

  const style = styleOf(tree);
  diagnostics.isLenient = style === 'graph';
  const root = new Fields(diagnostics, tree, 'a workflow');
  root.only(STYLE_KEYS[style]);

  const program = compileStyle(root, style, options);
  checkTriggerInputs(root, program);
  if (root.has('steps')) return program;
  if (!onlySignals(program)) root.require('steps');
  return { ...program, obstacles: [`${program.name} has no steps: it only passes webhooks on`] };
}

function compileStyle(root: Fields, style: Style, { defaultName, catalog, limits }: CompileOptions): Program {
  const { diagnostics } = root;
  const expressions = new ExpressionReader(diagnostics, limits);
  const isJob = style === 'job';
  const header = readHeader(root, expressions, defaultName, isJob ? stepIdsOf(root) : []);
  if (style === 'graph') return compileGraph(root, header, catalog, limits);
  const workflowEnv = readEnv(
    root,
    isJob ? asWritten : (node) => readEarly(root, expressions, node, ['args', 'run', 'secrets']),
  );
  const file: File = { diagnostics, catalog, expressions, workflowEnv, steps: [] };
  return isJob ? compileJob(file, root, header, defaultName) : compileFlow(file, root, header);
}

/** Steps in a list that have a `name` and nothing of a graph's are a job whose `run` is misspelt or missing. */
function styleOf(tree: Node): Style {
  const steps = tree.kind === 'map' ? tree.entries.get('steps')?.node : undefined;
  if (steps?.kind !== 'list') return 'flow';
  const has = (key: string) => (step: Node) => step.kind === 'map' && step.entries.has(key);
  if (steps.items.some(has('run'))) return 'job';
  if (GRAPH_MARKS.some((key) => steps.items.some(has(key)))) return 'graph';
  if (steps.items.every(has('name'))) return 'job';
  return steps.items.some(has('id')) ? 'graph' : 'flow';
}
