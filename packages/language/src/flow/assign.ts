import { type Expression, FUNCTIONS, rootVariable, SET_MEMBER } from '@stepwell/expressions';
import { variable } from '../build.ts';
import type { Assignment, Instruction } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { checkVariableName, type Site } from './context.ts';

export function compileAssign(site: Site, step: Fields): Instruction {
  const { expressions } = site.file;
  const assignments: Assignment[] = [];
  for (const [written, { keyOffset, node }] of step.map('assign')?.entries ?? []) {
    const isPart = /^[^.[]+[.[]/.test(written) && !written.includes('${');
    const target: Expression = isPart
      ? expressions.parse(`\${${written}}`, (offset) => keyOffset + Math.max(0, offset - 2))
      : variable(written);
    const name = checkVariableName(site, rootVariable(target) ?? written, keyOffset);
    const assignment = toAssignment(target, expressions.read(node));
    site.scope.use(assignment.value);
    if (name !== undefined)
      site.scope.write(name, keyOffset, {
        defines: assignment.target !== undefined,
        repeats: site.repeats !== undefined,
      });
    assignments.push(assignment);
  }
  return { kind: 'assign', assignments };
}

/** An assignment that only extends its own target is made in place, so that its cost is that of the change. */
function toAssignment(target: Expression, value: Expression): Assignment {
  const inPlace = editInPlace(target, value);
  if (inPlace) return { value: inPlace };
  if (target.kind === 'variable') return { target: target.name, value, suffix: suffixOf(target, value) };
  if (target.kind !== 'access') return { value };
  const keys = target.keys.slice(0, -1);
  const container: Expression = keys.length > 0 ? { ...target, keys } : target.base;
  const lastKey = target.keys.slice(-1).map(({ key }) => key);
  return { value: { kind: 'call', name: SET_MEMBER, args: [container, ...lastKey, value], inPlace: true } };
}

function isSame(left: Expression, right: Expression): boolean {
  return JSON.stringify(left) === JSON.stringify(right);
}

/** `x: list.concat(x, v)` and its kin. */
function editInPlace(target: Expression, value: Expression): Expression | undefined {
  if (value.kind !== 'call' || !('edits' in (FUNCTIONS.get(value.name) ?? {}))) return undefined;
  return value.args[0] && isSame(value.args[0], target) ? { ...value, inPlace: true } : undefined;
}

function suffixOf(target: Expression, value: Expression): Expression[] | undefined {
  if (value.kind === 'template' && value.parts[0] && isSame(value.parts[0], target)) return value.parts.slice(1);
  const isSum = value.kind === 'chain' && value.rest.every(({ operator }) => operator === '+');
  return isSum && isSame(value.first, target) ? value.rest.map(({ operand }) => operand) : undefined;
}
