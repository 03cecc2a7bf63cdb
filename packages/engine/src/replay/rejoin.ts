// A replayed `workflow.run` step goes on inside the child that it had.
import { encode, type Limits, type ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError } from '@stepwell/language';
import {
  type Doubt,
  type Ending,
  type Failure,
  leavesOf,
  REPLAY_REFUSED,
  Refusal,
  Risk,
  rejoinOf,
  State,
} from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';
import { catchUp } from '../checkpoint/load.ts';
import type { Definitions } from '../definitions.ts';
import { type Draft, draftReplay, type Ended } from './draft.ts';
import type { Manner, Order } from './order.ts';

export interface Reading {
  readonly db: store.Db;
  readonly definitions: Definitions;
  readonly limits: Limits;
}

/** A run that completed with nothing to replay, or that never began, has no state that has ended. */
export async function readEnded({ db, definitions }: Reading, row: store.OpenRun, corrected?: string): Promise<Ended> {
  const stored = await store.readChanges(db, [{ run: row.key, version: 0 }]);
  const state = catchUp(new State(), stored);
  const { program: original } = await definitions.get(db, row.definition);
  const { program } = await definitions.get(db, corrected ?? row.definition);
  return { row, state, original, program: corrected ? program : original };
}

export type Rejoin =
  /** There is no child to go on in, so the step starts one. */
  | { readonly kind: 'start' }
  | { readonly kind: 'wait'; readonly row: store.OpenRun }
  | { readonly kind: 'ended'; readonly row: store.OpenRun; readonly ending: Ending }
  | { readonly kind: 'refused'; readonly failure: Failure }
  | { readonly kind: 'pause'; readonly doubt: Doubt }
  | {
      readonly kind: 'replay';
      readonly run: Ended;
      readonly draft: Draft;
      readonly order: Order;
      readonly inputs?: ValueMap;
    };

export function takenOver({ id, parent_id, taken_over_by }: store.RunSummary): Refusal {
  const above = `Its parent ${parent_id} can do without it where its item is given up, or start a new child with --rewind.`;
  return new Refusal(
    `Run ${id} has been taken over by its fork ${taken_over_by}, so replaying it could do that run's work again. ` +
      (parent_id === null ? 'Replay the fork, if it has failed.' : above),
  );
}

/** Whether the run never had a first step, so that nothing is done twice if another is started in its place. */
export const neverBegan = ({ started_at }: store.OpenRun): boolean => started_at === null;

/** Decides what becomes of the child that a task's call has had before. It changes nothing. */
export async function findRejoin(
  reading: Reading,
  parent: State,
  task: store.OpenTask,
  call: { readonly workflow: string; readonly inputs: ValueMap },
): Promise<Rejoin> {
  const { db } = reading;
  const [child] = await store.findChildren(db, task.run, { keys: [task.key_task ?? task.id] });
  const [row] = child ? await store.readOpenRuns(db, [child.key]) : [];
  const {
    orderJson,
    commonJson = '{}',
    waived,
    isAffected,
    isOnward,
    isReplaced,
    isAside,
    path,
  } = rejoinOf(parent, task.id);
  if (!row || (!isAside && row.workflow !== call.workflow)) return { kind: 'start' };
  if (!row.finished_at) return { kind: 'wait', row };
  if (neverBegan(row)) return { kind: 'start' };

  const asked: Manner = { ...JSON.parse(commonJson), waived };
  const [inPlace, anew] = [`${path} > ${row.workflow}`, `${path} > another ${row.workflow}`];
  const order: Order = {
    ...(orderJson ? JSON.parse(orderJson) : { isWhole: row.status !== 'completed' }),
    isRegardless: waived.includes(inPlace),
  };
  const run = await readEnded(reading, row, order.definition);
  const values = (await store.readRunValues(db, row.id)) as store.RunValues;
  let inputs: ValueMap | undefined;
  try {
    const mayDiffer = !isAside && (isAffected || asked.isCorrected);
    const given = mayDiffer ? checkInputs(run.program, call.inputs, reading.limits) : undefined;
    const { hasMaskedInputs }: RunOptions = JSON.parse(row.options);
    const had = hasMaskedInputs ? encode(run.state.inputs ?? null) : values.inputs;
    inputs = given && encode(given) !== had ? given : undefined;
    // A plain replay that goes on with a stopped onward one carries the rest on too. A correction alone repeats nothing.
    const isCarried = inputs && isOnward && isAffected && (row.status === 'completed' || !asked.isCorrected);
    const manner: Manner = isCarried ? { ...asked, mode: 'onward' } : asked;
    const { ending } = run.state.header;
    // With other inputs it is another effect, and this one has nothing to go on from.
    if (inputs && row.status === 'completed' && !(ending && run.program.isReplayAllowed)) return { kind: 'start' };
    if (isCarried && hasMaskedInputs)
      throw new Refusal('It has masked inputs, so the arguments of its steps were not stored and cannot be compared.');
    const [summary] = await store.readRunSummaries(db, [row.key]);
    if (summary?.taken_over_by && inputs) throw new Refusal(`Its fork ${summary.taken_over_by} has taken it over.`);
    if (summary?.taken_over_by && row.status !== 'completed') throw takenOver(summary);

    const draft = ending && (await draftReplay(reading, run, order, manner, inputs));
    if (draft) return { kind: 'replay', run, draft, order: { ...order, isReplaced: inputs && isReplaced }, inputs };
    if (row.status !== 'completed') throw new Refusal('It has no position to go on from.');
    return {
      kind: 'ended',
      row,
      ending: { status: 'completed', outputJson: values.output ?? 'null', leaves: leavesOf(run.state) },
    };
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof InputError)) throw error;
    const message = `the run ${row.id} of ${row.workflow} cannot go on: ${error.message}`;
    if (!inputs) {
      const code = error instanceof InputError ? 'invalid_arguments' : REPLAY_REFUSED;
      return {
        kind: 'refused',
        failure: { code, message, isPermanent: true, detailsJson: JSON.stringify({ run: row.id }) },
      };
    }
    // No plan knew its new inputs, so the replay waits for the user's word.
    if (error instanceof Risk) return { kind: 'pause', doubt: { at: inPlace, message } };
    if (waived.includes(anew)) return { kind: 'start' };
    const advice = 'To run all of it again with its new inputs, go on with --in-place.';
    return { kind: 'pause', doubt: { at: anew, message: `${message} ${advice}` } };
  }
}
