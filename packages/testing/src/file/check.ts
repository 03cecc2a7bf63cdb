import { checkPayload, concurrencyKey, type FileStore, startingAttributes } from '@stepwell/actions';
import { compilePattern, encode, type Limits, suggest, type ValueError } from '@stepwell/expressions';
import {
  CHILD_ACTION,
  callsOf,
  checkInputs,
  checkRef,
  conformSignal,
  type Fields,
  faultOfSignalName,
  InputError,
  type Node,
  type Program,
  type Step,
} from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { HARMLESS, KINDS, kindOf, misfit } from '../kinds.ts';
import { MATCHERS } from '../match.ts';
import { callsIn, stepNamed, writtenSteps } from '../steps.ts';
import { sourceOf } from './read.ts';
import { ANSWER_KEYS, type Answer, type Mock, type Selector, type Test, type TestFile } from './schema.ts';

/** What a test file is held against. */
export interface Subject {
  readonly program: Program;
  /** Holds the files that the tests name. */
  readonly files: FileStore;
  /** The workflows that it can start, by name. */
  readonly children: ReadonlyMap<string, Program>;
  readonly actions: readonly string[];
  readonly limits: Limits;
  isBuiltIn(action: string): boolean;
}

/** As written, with those that are at fault. */
function itemsOf(fields: Fields, key: string): readonly Node[] | undefined {
  const node = fields.node(key);
  return node?.kind === 'list' ? node.items : undefined;
}

/** Reports all that the file names and its workflow lacks, and all that cannot go together. */
export function checkFile(file: TestFile, subject: Subject): void {
  if (itemsOf(sourceOf(file), 'tests')?.length === 0)
    sourceOf(file).errorAtValue('tests', '"tests" needs at least one test');
  const names = new Set<string>();
  for (const test of file.tests) {
    if (names.has(test.name)) sourceOf(test).errorAtValue('name', `another test is already named "${test.name}"`);
    names.add(test.name);
    checkRefusals(test, subject);
    checkExpect(test, subject);
    for (const approval of test.approvals ?? []) checkSelector(approval, subject);
  }
  for (const owner of [file, ...file.tests]) {
    checkSecrets(sourceOf(owner), subject);
    for (const mock of owner.mocks ?? []) checkMock(mock, subject);
  }
}

/** A run that the engine would refuse to start, or a signal that it would refuse to take, is a fault of the test. */
function checkRefusals(test: Test, { program, children, limits }: Subject): void {
  const check = (fields: Fields, key: string, rule: () => unknown): void => {
    try {
      rule();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const line of error.message.split('\n')) fields.errorAtValue(key, line);
    }
  };
  check(sourceOf(test), 'inputs', () => {
    const inputs = checkInputs(program, new Map(Object.entries(test.inputs ?? {})), limits);
    const environment = { limits, now: test.now ?? 0, random: () => 0 };
    concurrencyKey(program, inputs, environment);
    startingAttributes(program, inputs, environment);
  });
  check(sourceOf(test), 'ref', () => checkRef(program, test.ref));
  // A signal goes to any run of the family that waits for it, and a child's wait checks it for itself.
  const hasChildren = children.size > 0 && callsOf(program, CHILD_ACTION).length > 0;
  for (const signal of test.signals ?? []) {
    const { name, payload = null } = signal;
    const isUndeclared = faultOfSignalName(program, name) !== undefined;
    check(sourceOf(signal), isUndeclared ? 'name' : 'payload', () => {
      checkPayload(encode(payload), limits);
      if (!hasChildren) conformSignal(program, name, payload, limits);
    });
  }
}

function checkSecrets(owner: Fields, { program, children }: Subject): void {
  const declared = [program, ...children.values()].flatMap(({ secrets }) => secrets.map(({ name }) => name));
  for (const [name, { keyOffset }] of owner.map('secrets')?.entries ?? []) {
    if (declared.includes(name)) continue;
    const hint = suggest(name, declared) ?? 'any other variable goes under "env"';
    owner.diagnostics.error(keyOffset, `${program.name} does not declare the secret "${name}"`, hint);
  }
}

function checkExpect({ expect }: Test, subject: Subject): void {
  if (!expect) return;
  const fields = sourceOf(expect);
  const { error, output, status = error === undefined ? 'completed' : 'failed' } = expect;
  if (error !== undefined && !(error instanceof Map))
    fields.errorAtValue('error', '"error" must be a map', 'write "error: {code: …}" or "error: {message: …}"');
  if (error !== undefined && status !== 'failed') fields.errorAtValue('error', `a run that is ${status} has no error`);
  if (output !== undefined && status !== 'completed')
    fields.errorAtValue('output', `a run that is ${status} has no output`);
  for (const key of ['output', 'error', 'store']) checkPattern(fields, fields.node(key));
  for (const selector of [...(expect.calls ?? []), ...(expect.order ?? [])])
    if (typeof selector !== 'string') checkCalls(selector, subject);
  for (const item of expect.items ?? []) checkSelector(item, subject);
  for (const key of ['order', 'reached', 'notReached']) {
    for (const node of itemsOf(fields, key) ?? [])
      if (node.kind === 'scalar') findStep(fields, node.offset, subject.program, node.written);
  }
}

function checkPattern(fields: Fields, node: Node | undefined): void {
  if (node?.kind === 'list') for (const item of node.items) checkPattern(fields, item);
  if (node?.kind !== 'map') return;
  const { diagnostics } = fields;
  for (const [key, { keyOffset, node: operand }] of node.entries) {
    checkPattern(fields, operand);
    const hint = key.startsWith('$') ? suggest(key, MATCHERS) : undefined;
    if (!hint) continue;
    if (!MATCHERS.includes(key)) diagnostics.error(keyOffset, `there is no matcher "${key}"`, hint);
    else if (node.entries.size > 1) diagnostics.error(keyOffset, `"${key}" must be the only key of its map`);
    else if (key === '$matches' && operand.kind !== 'scalar')
      diagnostics.error(operand.offset, '"$matches" must be a pattern', 'put it in quotes');
    else if (key === '$matches' && operand.kind === 'scalar') {
      try {
        compilePattern(operand.written);
      } catch (error) {
        diagnostics.error(operand.offset, (error as ValueError).message);
      }
    }
  }
}

function findStep({ diagnostics }: Fields, offset: number, program: Program, name: string): Step | undefined {
  const step = stepNamed(program, name);
  if (!(step instanceof Refusal)) return step;
  const names = [...new Set(writtenSteps(program).map((one) => one.name))];
  if (names.includes(name)) return diagnostics.error(offset, step.message.replace(/^S(.*)\.$/, 's$1'));
  const hint = suggest(name, names) ?? `its steps are ${names.slice(0, 30).join(', ')}`;
  return diagnostics.error(offset, `${program.name} has no step "${name}"`, hint);
}

/** Gives the actions that are called where the selector points, unless it is at fault. */
function checkSelector(selector: Selector, { program, children }: Subject): string[] | undefined {
  const fields = sourceOf(selector);
  for (const key of ['args', 'item', 'key', 'error']) checkPattern(fields, fields.node(key));
  const { step, workflow = program.name } = selector;
  const owner = workflow === program.name ? program : children.get(workflow);
  if (!owner)
    return fields.errorAtValue('workflow', `there is no workflow "${workflow}"`, suggest(workflow, children.keys()));
  const actionsIn = (one: Program, outer?: Step): string[] => callsIn(one, outer).map(({ action }) => action);
  if (step !== undefined) {
    const found = findStep(fields, fields.node('step')?.offset ?? 0, owner, step);
    return found && actionsIn(owner, found);
  }
  const reachesChildren = selector.workflow === undefined && actionsIn(owner).includes('workflow.run');
  return [owner, ...(reachesChildren ? children.values() : [])].flatMap((one) => actionsIn(one));
}

/** Gives the actions that the selector can match. */
function checkCalls(selector: Selector & { count?: number }, subject: Subject): string[] | undefined {
  const fields = sourceOf(selector);
  const { call, step, args, count, workflow = subject.program.name } = selector;
  if (args !== undefined && !(args instanceof Map)) fields.errorAtValue('args', '"args" must be a map');
  const made = checkSelector(selector, subject);
  if (!made) return undefined;
  const place = step === undefined ? workflow : `the step "${step}"`;
  if (call === undefined) return made.length > 0 ? made : fields.errorAtValue('step', `${place} makes no call`);
  if (made.includes(call)) return [call];
  const isAction = subject.actions.includes(call) || subject.isBuiltIn(call);
  // That a workflow never calls an action is worth a test, also while it has no such step.
  if (isAction && count === 0) return undefined;
  const hint = suggest(call, made) ?? `it calls ${[...new Set(made)].join(', ') || 'nothing'}`;
  return fields.errorAtValue(
    'call',
    isAction ? `${place} does not call ${call}` : `there is no action "${call}"`,
    hint,
  );
}

function checkMock(mock: Mock, subject: Subject): void {
  const fields = sourceOf(mock);
  const { diagnostics } = fields;
  if (!fields.has('step') && !fields.has('call')) {
    diagnostics.error(fields.offset, 'a mock needs "step" or "call"');
    return;
  }
  const beside = mock.sequence && ANSWER_KEYS.find((key) => fields.has(key));
  if (beside) fields.errorAtKey(beside, `"${beside}" goes inside the answers of "sequence"`);
  if (itemsOf(fields, 'sequence')?.length === 0)
    fields.errorAtValue('sequence', '"sequence" needs at least one answer');
  const actions = checkCalls(mock, subject) ?? [];
  const effects = actions.filter((action) => !HARMLESS.test(action));
  for (const answer of mock.sequence ?? [mock]) checkAnswer(answer, effects.length > 0 ? effects : actions, subject);
}

function checkAnswer(answer: Answer, actions: readonly string[], { isBuiltIn }: Subject): void {
  const fields = sourceOf(answer);
  const given = ANSWER_KEYS.filter((key) => answer[key] !== undefined && key !== 'takes');
  const sole = given.find((key) => key === 'error' || key === 'real');
  const other = given.find((key) => key !== sole);
  const [action] = actions;
  if (sole && other) fields.errorAtKey(other, `an answer has "${sole}" or "${other}", not both`);
  else if (action === undefined) return;
  else if (answer.real && actions.every(isBuiltIn))
    fields.errorAtKey('real', `only the workspace's own actions can be real in a test, and ${action} is built in`);
  else if (actions.every((one) => misfit(answer, one))) {
    const key = misfit(answer, action) ?? '';
    fields.errorAtKey(
      key,
      `a mock of ${action} has no "${key}"`,
      `it takes ${KINDS[kindOf(action)].keys.join(', ')} or error`,
    );
  }
}
