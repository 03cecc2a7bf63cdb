import type { Expression } from '@stepwell/expressions';
import type { Catalog } from '../catalog.ts';
import type { Table } from '../keys/table.ts';
import type { Path, Step } from '../program.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import type { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import type { ExpressionReader } from './expressions.ts';
import type { Declared } from './interface.ts';
import type { VariableScope } from './variables.ts';

/** What all the steps of one file share while it is compiled. */
export interface File {
  readonly diagnostics: Diagnostics;
  readonly expressions: ExpressionReader;
  readonly catalog: Catalog;
  /** The header's `env`, which every shell step gets. */
  readonly workflowEnv?: Expression;
  readonly declared?: Declared;
  readonly steps: Step[];
}

/** The steps that `next` can name: one list's, then those of the lists around it. */
export interface Targets {
  readonly paths: ReadonlyMap<string, Path>;
  readonly outer?: Targets;
  /** The list is the body of a parallel branch, which no jump may leave. */
  readonly isBranch?: boolean;
}

/** Where in the file a step stands. */
export interface Site {
  readonly file: File;
  readonly path: Path;
  readonly name: string;
  readonly parent: Path | null;
  readonly scope: VariableScope;
  readonly targets?: Targets;
  /** The `stage` of a step around it, in the same branch. */
  readonly stage?: string;
  /** The nearest repetition, for `next: break` and `next: continue`. */
  readonly repeats?: 'loop' | 'fan-out';
  /** The nearest `parallel` around it is a fan-out. */
  readonly isItem?: boolean;
  /** The `as` and `index` of the loops and fan-outs around it, each with its step's name. */
  readonly loopVariables?: ReadonlyMap<string, string>;
}

/** How a step's compiler reaches the steps inside it. */
export interface Nested {
  /** Compiles named steps under `prefix` and gives the path of the first. */
  list(site: Site, node: Node | undefined, options?: { prefix?: Path; isBranch?: boolean }): Path | null;
  /** Compiles a step that has no name of its own, such as the body of a `try`. The caller reads what `keys` has beyond a step's. */
  part(site: Site, label: string, fields: Fields, options?: { keys?: Table; policyFrom?: Fields }): Path;
}

/** What the arguments of an effect can read beside the variables. */
export const EFFECT_NAMES = ['step', 'secrets'];

const VARIABLE_NAME = /^(?!(?:true|false|null|this)$)[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

export function checkVariableName({ file }: Site, name: string, offset: number): string | undefined {
  if (VARIABLE_NAME.test(name)) return name;
  const bare = /^\$\{(.*)\}$/.exec(name)?.[1];
  const hint = bare ? `write the name alone: ${bare}` : 'a name has letters, digits and _, and starts with no digit';
  return file.diagnostics.error(offset, `"${name}" cannot be the name of a variable`, hint);
}

export function readVariableName(site: Site, fields: Fields, key: string): string | undefined {
  const name = fields.text(key);
  return name === undefined ? undefined : checkVariableName(site, name, fields.node(key)?.offset ?? fields.offset);
}

/** Reads the name of a variable that the step sets. */
export function readTarget(site: Site, fields: Fields, key: string): string | undefined {
  const name = readVariableName(site, fields, key);
  if (name !== undefined)
    site.scope.write(name, fields.node(key)?.offset ?? fields.offset, { repeats: site.repeats !== undefined });
  return name;
}

export function readValue(site: Site, fields: Fields, key: string, given?: (string | undefined)[]): Expression {
  return site.scope.use(site.file.expressions.read(fields.node(key)), given);
}

export function readCondition(site: Site, fields: Fields, key: string, given?: string[]): Expression {
  return readNonText(site, fields.single(key, 'an expression, true or false'), key, given);
}

export function readNonText(site: Site, fields: Fields, key: string, given?: string[]): Expression {
  return site.scope.use(site.file.expressions.readNonText(fields.node(key), key), given);
}
