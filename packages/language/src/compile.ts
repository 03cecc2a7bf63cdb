import { type Limits, nameLimit } from '@stepwell/expressions';
import type { Catalog } from './catalog.ts';
import { readArgs, readDescription } from './flow/args.ts';
import { compileFlow } from './flow/compile.ts';
import type { File } from './flow/context.ts';
import { ExpressionReader } from './flow/expressions.ts';
import { HEADER_KEYS, readHeader } from './header.ts';
import type { Program } from './program.ts';
import { type Diagnostic, Diagnostics } from './source/diagnostics.ts';
import { Fields } from './source/fields.ts';
import { isEmpty } from './source/tree.ts';
import { readYaml } from './source/yaml.ts';

export interface CompileOptions {
  /** The workflow's name where the file gives none. */
  readonly defaultName: string;
  readonly catalog: Catalog;
  readonly limits: Limits;
}

export interface Compiled {
  /** Absent where any diagnostic is an error. */
  readonly program?: Program;
  readonly diagnostics: readonly Diagnostic[];
}

/** Compiles the text of a workflow file, finding all of its faults in one pass. */
export function compile(text: string, options: CompileOptions): Compiled {
  const diagnostics = new Diagnostics(text);
  const program = compileFile(diagnostics, options);
  return { program: diagnostics.hasErrors ? undefined : program, diagnostics: diagnostics.list() };
}

function compileFile(diagnostics: Diagnostics, { defaultName, catalog, limits }: CompileOptions): Program | undefined {
  if (Buffer.byteLength(diagnostics.text) > limits.fileBytes) {
    return diagnostics.error(0, `the file is over ${nameLimit(limits, 'fileBytes')}`);
  }
  const tree = readYaml(diagnostics, limits);
  if (!tree) return undefined;

  const root = new Fields(diagnostics, tree, 'a workflow');
  root.only([...HEADER_KEYS, 'description', 'meta', 'args', 'steps']).require('steps');
  const meta = root.map('meta')?.only(root.has('args') ? ['description'] : ['description', 'args']);
  const steps = root.node('steps');
  if (steps && isEmpty(steps)) {
    diagnostics.error(root.keyOffset('steps'), '"steps" is empty', 'indent the steps under it');
  }

  const file: File = { diagnostics, catalog, expressions: new ExpressionReader(diagnostics, limits), steps: [] };
  const inputs = readArgs(root.map('args') ?? meta?.map('args'));
  const program = {
    ...readHeader(file, root, defaultName),
    description: readDescription(root) ?? readDescription(meta),
    inputs,
    ...compileFlow(file, steps),
  };
  file.expressions.warnOfUndeclared(inputs.map(({ name }) => name));
  return program;
}
