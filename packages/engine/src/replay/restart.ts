// What an onward pass starts from, and whether a run that was trimmed, or is from before the journal, has enough for one.
import { decode, type Limits, nameLimit, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type Program, type Step } from '@stepwell/language';
import {
  cyclesAround,
  lineageOfStep,
  mayDraw,
  type Prepared,
  Refusal,
  type Restart,
  readsKey,
  type State,
  stepsByPath,
  stepsOfPass,
} from '@stepwell/machine';
import * as store from '@stepwell/store';

const INSTEAD = 'Replay its items alone with --items-only, or start a new run at a step with --from.';

export interface Restarting extends Omit<Restart, 'until' | 'comparesArguments' | 'isOnward' | 'isReplaced'> {
  /** The entry at which the variables were kept. */
  readonly keptAt: number;
  /** The steps that the pass can come to. */
  readonly paths: readonly Path[];
}

/** A run's variables as it had them when it kept them at this entry of its history. */
export async function variablesAt(db: store.Db, run: string, keptAt: number): Promise<ValueMap> {
  const changes = await store.listKeptVariables(db, run, keptAt);
  return new Map(changes.flatMap((json) => [...(decode(json) as ValueMap)]));
}

export async function readRestart(
  { db, limits }: { db: store.Db; limits: Limits },
  { row: { key, id }, program, state }: { row: store.OpenRun; program: Program; state: State },
  { onward, isSealed }: Prepared & Required<Pick<Prepared, 'onward'>>,
  totals: readonly store.StepTotal[],
  hasNewInputs: boolean,
): Promise<Restarting> {
  const kept = await store.listKeptSteps(db, key);
  const at = onward.from === undefined ? 0 : kept.findIndex(({ path }) => path === onward.from);
  const { path: from = '', entry: keptAt = 0 } = kept[at] ?? {};
  if (stepsByPath(program).get(from)?.parent !== null) {
    throw new Refusal(
      `Run ${id} would go on from its top-level step "${onward.from ?? from}", which the corrected file has moved or renamed. ${INSTEAD}`,
    );
  }
  const steps = stepsOfPass(program, { from, isSealed });
  checkRowsFit(id, state, steps, limits);
  const trimmed = new Set(await store.listTrimmedPaths(db, key));
  const forgotten = steps.find(({ path }) => trimmed.has(path));
  if (forgotten) {
    throw new Refusal(
      `The old history of run ${id} has been trimmed, with records of step ${forgotten.path}. So it cannot go through its steps ` +
        `again without the risk of repeating an effect. ${INSTEAD}`,
    );
  }
  const gap = await store.readGap(db, key);
  const moved = totals.find(({ path, status }) => status === 'completed' && onward.steered.includes(path));
  const rounds = hasNewInputs && moved && `which element step ${moved.path} ran for`;
  const isInGap = gap && keptAt <= gap.until;
  // It rounded a long number or made it text, so the same arguments would now look like others.
  const rounded = isInGap && (await store.findLongNumber(db, key, onward.affected, gap.until));
  const digits = rounded && `the long numbers at step ${rounded} as they were`;
  const lack = isInGap && (findLack(program, steps, onward.affected, totals, gap.isReplayed) || rounds || digits);
  if (lack) {
    throw new Refusal(
      `Run ${id} was stored by an earlier Stepwell, which did not record ${lack}. So its mended items cannot be carried on ` +
        `without the risk of repeating an effect. ${INSTEAD}`,
    );
  }
  const before = kept.slice(0, at + 1);
  const variables = await variablesAt(db, key, keptAt);
  if (!variables.has('args')) variables.set('args', decode((await store.readRunValues(db, id))?.inputs ?? '{}'));
  return { from, variables, reached: before.map(({ path }) => path), keptAt, paths: steps.map(({ path }) => path) };
}

/** A pass holds a fan-out's rows as a list, beside the run's other variables. */
function checkRowsFit(id: string, { header }: State, steps: readonly Step[], limits: Limits): void {
  for (const [path, [length, size]] of Object.entries(header.rowsOver ?? {})) {
    const limit = length > limits.fanOutItems ? 'fanOutItems' : 2 * size > limits.variablesBytes && 'variablesBytes';
    if (!limit || !steps.some((step) => step.path === path)) continue;
    throw new Refusal(
      `To carry the items on, run ${id} would have to go through all the rows of step ${path} again in memory, which would go over ` +
        `${nameLimit(limits, limit)}. Raise that if the workers have the memory. ${INSTEAD}`,
    );
  }
}

/** Whether the step is in a loop, or in a fan-out whose items have no keys and may be others now. */
function mayMove(program: Program, path: Path, affected: readonly Path[]): boolean {
  const isUnnamed = (step: Step): boolean =>
    step.kind === 'loop' || (step.kind === 'fork' && !step.over?.key && affected.includes(step.path));
  return cyclesAround(program, path).length > 0 || lineageOfStep(program, path).some(isUnnamed);
}

function findLack(
  program: Program,
  steps: Step[],
  affected: readonly Path[],
  totals: readonly store.StepTotal[],
  isReplayed: boolean,
) {
  if (isReplayed) return 'what its earlier replays changed';
  const has = (status: string, path?: Path): boolean =>
    totals.some((total) => total.status === status && (path ?? total.path) === total.path);
  const lackOf = (step: Step): string | false | undefined => {
    const { path, guard } = step;
    const text = JSON.stringify(step);
    if (step.kind !== 'call' || affected.includes(path)) {
      if (mayDraw(step)) return `the time or the random values that step ${path} used`;
      if (step.kind === 'call' && readsKey(step)) return `the idempotency key of step ${path}`;
    }
    const isChild = step.kind === 'call' && step.action === CHILD_ACTION && affected.includes(path);
    if (isChild && has('completed', path) && mayMove(program, path, affected))
      return `which element each child of step ${path} ran for`;
    if (guard?.timeoutMs !== undefined && has('cancelled')) return `whether step ${path} timed out`;
    if (!has('failed', path) && !has('cancelled', path)) return undefined;
    if (guard?.lock?.timeoutMs !== undefined) return `whether step ${path} got its lock`;
    if (text.includes('"raiseForStatus"')) return `the responses with an error status at step ${path}`;
    return isChild && `the children of step ${path}`;
  };
  return steps.map(lackOf).find(Boolean);
}
