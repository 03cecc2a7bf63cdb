// The steps ahead must find the variables that the new file's earlier steps would have left.
import { type Expression, rootVariable, walk } from '@stepwell/expressions';
import type { Program, Step, StepOf } from '@stepwell/language';
import type { Sides } from '../edits/position.ts';
import { stepsByPath } from '../program.ts';
import { Refusal } from '../replay/checks.ts';

function changedInPlace(expression: Expression): string[] {
  const names: string[] = [];
  walk(expression, (part) => {
    const name = part.kind === 'call' ? rootVariable(part) : undefined;
    if (name !== undefined) names.push(name);
  });
  return names;
}

export const changesVariables = ({ args, operands }: StepOf<'call'>): boolean =>
  (operands ?? [args]).flatMap(changedInPlace).length > 0;

/** The names that a step gives to the steps inside it. */
function boundBy(step: Step): (string | undefined)[] {
  if (step.kind === 'try') return [step.except?.as];
  return step.kind === 'loop' || step.kind === 'fork' ? [step.over?.as, step.over?.index] : [];
}

function setBy(step: Step): (string | undefined)[] {
  if (step.kind === 'assign')
    return step.assignments.flatMap(({ target, value }) => [target, ...changedInPlace(value)]);
  if (step.kind === 'call') return [step.result, ...(step.operands ?? [step.args]).flatMap(changedInPlace)];
  return step.kind === 'fork' ? [step.result, ...step.shared] : boundBy(step);
}

interface Setting {
  readonly path: string;
  readonly name: string;
}

/** A `try` names the error only once its body has failed, and a loop or a fork that is about to begin has named nothing. */
function settingsOf({ around, behind }: Sides, isInside: boolean): Setting[] {
  const isBinding = (step: Step, at: number): boolean =>
    step.kind === 'try' ? at > 0 && around[at - 1]?.path !== step.body : at > 0 || (isInside && step.kind === 'loop');
  const each = (names: (step: Step) => (string | undefined)[]) => (step: Step) =>
    names(step).flatMap((name) => (name === undefined ? [] : { path: step.path, name }));
  return [...behind.flatMap(each(setBy)), ...around.filter(isBinding).flatMap(each(boundBy))];
}

const without = (settings: readonly Setting[], others: readonly Setting[]): Setting[] => {
  const known = new Set(others.map(({ name, path }) => `${name} ${path}`));
  return settings.filter(({ name, path }) => !known.has(`${name} ${path}`));
};

/** Whether a shell step keeps this part of its output, which the compiler decides by what the file reads. */
function keeps({ args, operands = [] }: StepOf<'call'>, flag: string): boolean {
  let isKept = false;
  const visit = (part: Expression): void => {
    for (const [key, value] of part.kind === 'map' ? part.entries : [])
      isKept ||= key.kind === 'literal' && key.value === flag && value.kind === 'literal' && value.value === true;
  };
  for (const expression of [args, ...operands]) walk(expression, visit);
  return isKept;
}

const unset = ({ name, path }: Setting): Refusal =>
  new Refusal(
    `This file needs the variable "${name}" from its step "${path}", which the run has passed without setting it.`,
  );

interface Reading {
  readonly original: Program;
  readonly program: Program;
  readonly isInside: boolean;
  isNeeded(name: string): boolean;
}

/** Gives the settings of the steps that are only renamed. */
function checkBehind(old: Sides, now: Sides, { original: before, program, isInside, isNeeded }: Reading): Setting[] {
  const originals = new Map(old.behind.map((step) => [step.path, step]));
  for (const step of now.behind) {
    const original = originals.get(step.path);
    if (step.kind !== 'call' || original?.kind !== 'call' || step.result === undefined || !isNeeded(step.result))
      continue;
    if (['keepsStdout', 'keepsOutput'].some((flag) => keeps(step, flag) && !keeps(original, flag)))
      throw new Refusal(`This file reads what the step "${step.path}" printed, which the run has not kept.`);
  }
  const [had, wanted] = [settingsOf(old, isInside), settingsOf(now, isInside)];
  const fresh = without(wanted, had).filter(({ name }) => isNeeded(name));
  const gone = without(had, wanted).filter(({ path }) => !stepsByPath(program).has(path));
  for (const setting of fresh) {
    const renamed = gone.findIndex(({ name }) => name === setting.name);
    if (renamed < 0 || stepsByPath(before).has(setting.path)) throw unset(setting);
    gone.splice(renamed, 1);
  }
  return fresh;
}

/** Earlier rounds and finished branches have left their variables too. */
function withInteriors(sides: Sides): Sides {
  const inside = [...sides.interiors.values()].flatMap(({ inside }) => inside);
  return { ...sides, behind: [...new Set([...sides.behind, ...inside])] };
}

/** No earlier turn can have asked for a tool that the model was not offered, so none has missed its steps. */
function withoutNewTools(sides: Sides, { original, program }: Reading): Sides {
  const tools = program.steps.flatMap((step) => (step.kind === 'call' && step.tools) || []);
  const added = tools.filter(({ path }) => !stepsByPath(original).has(path));
  const isAdded = (path: string): boolean => added.some((tool) => `${path}/`.startsWith(`${tool.path}/`));
  return { ...sides, behind: sides.behind.filter(({ path }) => !isAdded(path)) };
}

/**
 * Throws for what no branch at this position can have. Where a renamed step sets a variable, only the branch can tell, so it
 * gives a check for each.
 */
export function checkVariables(old: Sides, now: Sides, reading: Reading): (isSet: (name: string) => boolean) => void {
  const fresh = checkBehind(old, now, reading);
  checkBehind(withInteriors(old), withoutNewTools(withInteriors(now), reading), reading);
  return (isSet) => {
    const missing = fresh.find(({ name }) => !isSet(name));
    if (missing) throw unset(missing);
  };
}
