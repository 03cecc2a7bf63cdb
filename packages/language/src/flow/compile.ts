import { childrenOf, type Expression, literal, rootVariable } from '@stepwell/expressions';
import { apply, mapOf } from '../build.ts';
import { FLOW_SPACE } from '../entities/names.ts';
import type { Header } from '../header/header.ts';
import { META } from '../keys/flow.ts';
import type { Path, Program, Step } from '../program.ts';
import { conform } from '../schemas/conform.ts';
import { SHELL_ACTION } from '../shell.ts';
import type { Fields } from '../source/fields.ts';
import { isEmpty } from '../source/tree.ts';
import type { File } from './context.ts';
import { ControlFlow } from './control-flow.ts';
import { stepsThatEndBare } from './endings.ts';
import { readArgs, readDeclared } from './interface.ts';
import { Liveness, READS } from './liveness.ts';
import { deferSecrets } from './secrets.ts';
import { Statuses } from './statuses.ts';
import { compileList } from './steps.ts';
import { VariableScope } from './variables.ts';

const RAISE_FOR_STATUS = 'raiseForStatus';
const STATUS_ADVICE = {
  code: 'http',
  text: 'its status reaches no condition and no output; to go on anyway, add "raiseForStatus: false" to its "args"',
};
const EXIT_ADVICE = {
  code: 'exit',
  text: 'its exit code reaches no condition and no output; to go on anyway, add "continue-on-error: true" to the step',
};

/** Compiles a file whose steps are a map. */
export function compileFlow(shared: File, root: Fields, header: Header): Program {
  const declared = readDeclared(root, header);
  const file = { ...shared, declared };
  const meta = root.map('meta')?.only(root.has('args') ? META.pick(['description']) : META);
  const inputs = readArgs(root.map('args') ?? meta?.map('args'));
  const node = root.node('steps');
  if (node && isEmpty(node)) root.errorAtKey('steps', '"steps" is empty', 'indent the steps under it');

  const scope = new VariableScope(file.expressions.variableOffsets).bind('args', 'run', 'trigger');
  const first = compileList({ file, path: '', name: '', parent: null, scope }, node);
  if (declared.output && conform(declared.output, null).faults.length > 0) requireReturn(root, file.steps, first);
  const flow = new ControlFlow(file.steps, first);
  const liveness = new Liveness(flow, READS);
  const statuses = new Statuses(flow);
  scope.check(file.diagnostics, (fork, name) => liveness.neededAfter(fork, name).length > 0);
  file.expressions.warnOfUndeclared(inputs.map(({ name }) => name));

  const reads = file.expressions.reads();
  const byPath = new Map(file.steps.map((step) => [step.path, step]));
  const steps = file.steps
    .map((step) => dropUnreadCopies(step, reads))
    .map((step) => keepErrorStatus(step, file, statuses))
    .map((step) => keepStdout(step, reads, byPath))
    .map((step) => (scope.isSetAnywhere('secrets') ? step : deferSecrets(file, header.secrets, step)))
    .sort((a, b) => a.line - b.line || a.column - b.column);
  // A jump, or a retry of a block, can bring any step round again. The hidden jump of `pages` repeats only its call.
  const isLinear = steps.every(({ next, guard, does }) => (next?.kind !== 'step' || does === '') && !guard?.retry);
  const constants = scope.constants().filter((name) => isLinear || name === 'args');
  const description = header.description ?? meta?.textUnlessEmpty('description');
  return { ...header, description, defaultSpace: FLOW_SPACE, inputs, ...declared, constants, first, steps };
}

/** The run would have all its effects and then fail, so the file is refused. */
function requireReturn(root: Fields, steps: readonly Step[], first: Path | null): void {
  // A step that is at fault may have been meant as the `return`.
  const ends = root.diagnostics.hasErrors ? [] : stepsThatEndBare(steps, first);
  for (const step of ends) {
    const where = step ? ` after "${step.name}" on line ${step.line}` : '';
    const hint = 'end that path with "return" or "raise", or add "null" to the types of "output"';
    root.errorAtKey('output', `the run can end without an output${where}`, hint);
  }
}

type Reads = ReadonlyMap<string | undefined, ReadonlySet<string | undefined>>;

/** `_: ${array.push(list, x)}` would otherwise copy the whole list, for nobody. */
function dropUnreadCopies(step: Step, reads: Reads): Step {
  // The variables of a hidden step are read by other such steps, and not by the file.
  if (step.kind !== 'assign' || step.does === '') return step;
  const assignments = step.assignments.map((one) =>
    !reads.has(one.target) && (changesInPlace(one.value) || rootVariable(one.value)) ? { value: one.value } : one,
  );
  return { ...step, assignments };
}

function changesInPlace(value: Expression): boolean {
  return (value.kind === 'call' && value.inPlace === true) || childrenOf(value).some(changesInPlace);
}

/** Arguments that the call's own can override. */
function preset(step: Step & { kind: 'call' }, presets: Record<string, Expression>): Step {
  return { ...step, args: apply('map.merge', mapOf(presets), step.args) };
}

/** An error status, or an exit code, raises unless the file handles it. One that is only read raises with advice. */
function keepErrorStatus(step: Step, { catalog }: File, statuses: Statuses): Step {
  if (step.kind !== 'call' || step.batch) return step;
  const isShell = step.action === SHELL_ACTION;
  if (!isShell && !catalog.find(step.action)?.parameters?.has(RAISE_FOR_STATUS)) return step;
  if (statuses.isHandled(step)) return preset(step, { [RAISE_FOR_STATUS]: literal(false) });
  const isChosen =
    step.args.kind === 'map' &&
    step.args.entries.some(([key]) => key.kind === 'literal' && key.value === RAISE_FOR_STATUS);
  return !isChosen && statuses.isRead(step) ? { ...step, advice: isShell ? EXIT_ADVICE : STATUS_ADVICE } : step;
}

/** A command may print any amount, unless the file can read its stdout as a value. */
function keepStdout(step: Step, reads: Reads, steps: ReadonlyMap<string | null, Step>): Step {
  if (step.kind !== 'call' || step.action !== SHELL_ACTION) return step;
  const keys = [...(reads.get(step.result) ?? [])];
  const isRead = isCollected(step, steps) || keys.some((key) => key !== 'exitCode' && key !== 'output');
  return preset(step, { keepsStdout: literal(isRead), keepsOutput: literal(isRead || keys.includes('output')) });
}

/** Whether a call can be the last of a branch whose fork collects such results. */
function isCollected(step: Step, steps: ReadonlyMap<string | null, Step>): boolean {
  for (let later: Step | undefined = step; later && !later.next && ['call', 'assign'].includes(later.kind); ) {
    later = steps.get(later.following);
    if (later?.kind === 'call' && steps.get(step.parent)?.kind === 'fork') return false;
  }
  let outer = steps.get(step.parent);
  while (outer && outer.kind !== 'fork') outer = steps.get(outer.parent);
  return outer?.result !== undefined && !outer.yield;
}
