import { type Expression, literal } from '@stepwell/expressions';
import { listOf, mapOf, variable } from '../build.ts';
import type { File } from '../flow/context.ts';
import { guardOf, readGates } from '../gates.ts';
import type { Header } from '../header/header.ts';
import { JOB_FILE, JOB_STEP } from '../keys/job.ts';
import type { Program, RetryPolicy, Step } from '../program.ts';
import { compileShell, readEnv } from '../shell.ts';
import { Fields } from '../source/fields.ts';
import { type Node, textOf } from '../source/tree.ts';
import { readIdentifier, readStepName, WORKFLOW_NAME } from './names.ts';
import { type Output, readOutputs } from './outputs.ts';
import { readParams } from './params.ts';
import { readJobRetry } from './retry.ts';
import { readRefs } from './webhook.ts';

const MINUTE_MS = 60_000;
const WORKFLOW_TIMEOUT_MS = 60 * MINUTE_MS;
const STEP_TIMEOUT_MS = 10 * MINUTE_MS;
const ADVISED_TIMEOUT_MS = 1440 * MINUTE_MS;
const LOG_RETENTION = 20;
/** No step of the file can have this name. */
const OUTPUT_STEP = '(output)';

export const asWritten = (node: Node): Expression => literal(textOf(node));

export function stepIdsOf(root: Fields): string[] {
  return (root.list('steps') ?? []).flatMap((step) => {
    const id = step.kind === 'map' ? step.entries.get('id')?.node : undefined;
    return id?.kind === 'scalar' ? id.written : [];
  });
}

/** Compiles a file whose steps are a list of shell commands. */
export function compileJob(file: File, root: Fields, header: Header, fileName: string): Program {
  const { diagnostics } = file;
  checkHeader(root, header, fileName);
  const nodes = root.list('steps') ?? [];
  if (nodes.length === 0) root.errorAtKey('steps', '"steps" needs at least one step');

  const shared = {
    file,
    retry: readJobRetry(root),
    outputs: readOutputs(root, stepIdsOf(root)),
    ids: new Set<string>(),
  };
  const fields = nodes.map((node) => new Fields(diagnostics, node, 'a step').only(JOB_STEP));
  const names = fields.map((step) => readStepName(step) ?? '');
  const uses = new Map<string, number>();
  const paths = names.map((name) => {
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name) === 1 ? name : `${name} (${uses.get(name)})`;
  });

  const steps: Step[] = fields.map((step, index) => ({
    ...compileStep(step, index === fields.length - 1, shared),
    ...diagnostics.position(step.offset),
    path: paths[index] ?? '',
    name: names[index] ?? '',
    parent: null,
    following: paths[index + 1] ?? OUTPUT_STEP,
  }));
  const end = { path: OUTPUT_STEP, name: OUTPUT_STEP, parent: null, following: null };
  steps.push({
    kind: 'return',
    value: outputOf(shared.outputs),
    ...end,
    ...diagnostics.position(root.keyOffset('outputs')),
  });
  return {
    ...header,
    timeoutMs: header.timeoutMs ?? WORKFLOW_TIMEOUT_MS,
    logRetention: header.logRetention ?? LOG_RETENTION,
    ...readParams(root),
    refs: readRefs(root),
    first: paths[0] ?? null,
    steps,
  };
}

function checkHeader(root: Fields, { name, timeoutMs = 0 }: Header, fileName: string): void {
  if (root.has('name') && !WORKFLOW_NAME.test(name)) {
    const message =
      'a job\'s "name" has up to 64 small letters, digits, "_" and "-", and starts with a letter or a digit';
    root.errorAtKey('name', message);
  } else if (name !== fileName) {
    root.warnAtKey('name', `the workflow is named "${name}", but its file "${fileName}"`);
  }
  if (timeoutMs > ADVISED_TIMEOUT_MS) root.warnAtKey('timeout-minutes', 'this is longer than a day');
  JOB_FILE.read(root, 'schema-version');
  root.text('version');
}

interface Shared {
  readonly file: File;
  readonly retry?: RetryPolicy;
  readonly outputs: readonly Output[];
  readonly ids: Set<string>;
}

const resultOf = (stepId: string | undefined): string => `result of ${stepId ?? 'the last step'}`;

function compileStep(
  step: Fields,
  isLast: boolean,
  { file, retry, outputs, ids }: Shared,
): ReturnType<typeof compileShell> & Pick<Step, 'guard'> {
  const id = readIdentifier(step, 'id', ids);
  if (step.has('verbose') && step.has('log_level')) {
    step.errorAtKey('verbose', 'a step has "verbose" or "log_level", not both');
  }
  const command = step.node('run');
  if (command?.kind === 'scalar' && command.written.includes('DEPLITE_OUTPUT_DIR')) {
    const hint = 'write to $DEPLITE_OUTPUT, or print one line of JSON in the last step';
    step.diagnostics.error(command.offset, 'Stepwell has no DEPLITE_OUTPUT_DIR, and would not read result.json', hint);
  }

  const own = outputs.filter(({ stepId }) => stepId === id);
  const givesOutput = isLast && outputs.length === 0;
  const wanted = own.map(({ name, key, type }) =>
    mapOf({ name: literal(name), key: literal(key), type: literal(type) }),
  );
  const call = compileShell(step, {
    workflowEnv: file.workflowEnv,
    env: readEnv(step, asWritten),
    folder: literal(step.text('working-directory') ?? null),
    logMode: step.boolean('verbose') ? literal('verbose') : undefined,
    keepsOutput: literal(givesOutput),
    job: mapOf({
      stepId: literal(id ?? null),
      run: variable('run'),
      params: variable('args'),
      outputs: listOf(wanted),
    }),
  });
  const { throttle, lock } = readGates(step, asWritten);
  return {
    ...call,
    guard: guardOf({ lock }),
    result: givesOutput ? resultOf(undefined) : own.length > 0 ? resultOf(id) : undefined,
    policy: {
      retry: readJobRetry(step) ?? retry,
      timeoutMs: step.minutesAsMs('timeout-minutes') ?? STEP_TIMEOUT_MS,
      throttle,
    },
  };
}

/** A step that was passed over after a timeout has a null result. */
function outputOf(outputs: readonly Output[]): Expression {
  const read = (stepId: string | undefined, ...keys: string[]): Expression => ({
    kind: 'access',
    base: variable(resultOf(stepId)),
    keys: keys.map((key) => ({ key: literal(key), optional: true })),
  });
  if (outputs.length === 0) return read(undefined, 'output');
  const entries = outputs.map(({ name, stepId }): [Expression, Expression] => [
    literal(name),
    { kind: 'chain', first: read(stepId, 'outputs', name), rest: [{ operator: '??', operand: literal('') }] },
  ]);
  return { kind: 'map', entries };
}
