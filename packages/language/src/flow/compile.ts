import { type Expression, literal, rootVariable } from '@stepwell/expressions';
import type { Catalog } from '../catalog.ts';
import type { Program, Step } from '../program.ts';
import type { Node } from '../source/tree.ts';
import type { File } from './context.ts';
import { Liveness } from './liveness.ts';
import { compileList } from './steps.ts';
import { VariableScope } from './variables.ts';

const RAISE_FOR_STATUS = 'raiseForStatus';

/** Compiles the `steps` of a flow file. */
export function compileFlow(file: File, node: Node | undefined): Pick<Program, 'first' | 'steps'> {
  const scope = new VariableScope(file.expressions.variableOffsets).bind('args', 'run');
  const first = compileList({ file, path: '', name: '', parent: null, scope }, node);
  const liveness = new Liveness(file.steps, first);
  scope.check(file.diagnostics, (fork, name) => liveness.isReadAfter(fork, name));

  const read = new Set(Array.from(file.expressions.variableOffsets.keys(), rootVariable));
  const steps = file.steps
    .map((step) => keepErrorStatus(dropUnreadCopies(step, read), file.catalog, liveness))
    .sort((a, b) => a.line - b.line || a.column - b.column);
  return { first, steps };
}

/** `_: ${array.push(list, x)}` would otherwise copy the whole list, for nobody. */
function dropUnreadCopies(step: Step, read: ReadonlySet<string | undefined>): Step {
  if (step.kind !== 'assign') return step;
  const assignments = step.assignments.map((assignment) => {
    const { target, value } = assignment;
    return !read.has(target) && (target?.startsWith('_') || rootVariable(value) !== undefined) ? { value } : assignment;
  });
  return { ...step, assignments };
}

/** An error status raises unless the file looks at it. The call's own `raiseForStatus` comes later, and so wins. */
function keepErrorStatus(step: Step, catalog: Catalog, liveness: Liveness): Step {
  if (step.kind !== 'call' || !catalog.find(step.action)?.parameters?.has(RAISE_FOR_STATUS)) return step;
  if (!liveness.isStatusRead(step)) return step;
  const preset: Expression = { kind: 'map', entries: [[literal(RAISE_FOR_STATUS), literal(false)]] };
  return { ...step, args: { kind: 'call', name: 'map.merge', args: [preset, step.args] } };
}
