import { createHash } from 'node:crypto';
import { approvalOutcome, checkPayload } from '@stepwell/actions';
import type { AuditAction } from '@stepwell/contract';
import type { DecisionContext, Engine } from '@stepwell/engine';
import { decode, type Limits, shorten } from '@stepwell/expressions';
import { conformSignal, InputError, isSignalName, SIGNAL_NAME } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import {
  type Db,
  describeDecision,
  findApprovals,
  findDecision,
  findItemsAround,
  joinLine,
  keepSignal,
  listWaits,
  type NewDecision,
  type RunLineRow,
  type RunSummary,
  recordDecision,
  setDecisionDetails,
  type Wait,
} from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import { Conflict } from '../errors.ts';
import { type ItemName, pickItem } from '../ledger/item-names.ts';
import { checkDecider } from './approvers.ts';

const NAMES_LENGTH = 4096;

export interface Content {
  /** Stands for what is asked beyond the details. */
  readonly fingerprint: string;
  readonly isConflictRefused: boolean;
}

type Decided = Pick<RunSummary, 'id' | 'key' | 'root'>;

export class RunEnded extends Refusal {}

function toDecision(
  { id, actor }: Asker,
  action: string,
  details: object,
  fingerprint: string | null = null,
): Omit<NewDecision, 'run'> {
  return {
    id: sha256(JSON.stringify([id, action, details])),
    actor,
    action,
    details: JSON.stringify(details),
    fingerprint,
  };
}

/** Does `work` inside a checkpoint of the run, and records who asked for it. A Refusal undoes both. */
export async function decide(
  engine: Engine,
  run: Decided,
  asker: Asker,
  action: AuditAction,
  details: object,
  work: (context: DecisionContext, actor: string, decision: NewDecision) => Promise<void>,
  content?: Content,
): Promise<void> {
  const decision = { run: run.key, ...toDecision(asker, action, details, content?.fingerprint) };
  const { id, actor, fingerprint } = decision;
  await engine.checkpointer.recordOnce({
    kind: 'decision',
    run: run.key,
    root: run.root,
    async apply(context) {
      if (await recordDecision(context.db, decision)) return work(context, actor, decision);
      const first = content?.isConflictRefused ? await findDecision(context.db, run.key, id) : undefined;
      if (first?.fingerprint && first.fingerprint !== fingerprint)
        throw new Conflict(
          `This Idempotency-Key is that of an earlier ${action} for run ${run.id}, which had other content.`,
        );
    },
  });
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

function unfinished({ active, row }: DecisionContext): NonNullable<DecisionContext['active']> {
  if (!active) throw new RunEnded(`Run ${row.id} has already ended: it is ${row.status}.`);
  return active;
}

export function checkSignal(name: string, payloadJson: string, limits: Limits): void {
  if (!isSignalName(name)) throw new InputError(`a signal's name is ${SIGNAL_NAME}`);
  checkPayload(payloadJson, limits);
}

/** The record that `sendSignal` makes. */
export function signalDecision(asker: Asker, name: string, payloadJson: string): Omit<NewDecision, 'run'> {
  return toDecision(asker, 'signal', { name }, sha256(payloadJson));
}

interface SignalOptions {
  /** A repeat need not have the same payload. */
  readonly mayDiffer?: boolean;
  /** The run's place in its line, and how the signal starts the next run if this one ends without reading it. */
  readonly handOn?: { readonly place: RunLineRow; readonly startJson: string };
}

/** Ends the oldest wait for this signal, or keeps the signal for the next one. */
export async function sendSignal(
  engine: Engine,
  run: Decided,
  asker: Asker,
  name: string,
  payloadJson: string,
  { mayDiffer = false, handOn }: SignalOptions = {},
): Promise<void> {
  checkSignal(name, payloadJson, engine.limits);
  const deliver = async (context: DecisionContext): Promise<void> => {
    const active = unfinished(context);
    if (handOn && context.row.is_cancelling) throw new RunEnded(`Run ${run.id} is being cancelled.`);
    const value = conformSignal(active.program, name, decode(payloadJson), engine.limits);
    if (handOn) await joinLine(context.db, handOn.place);
    const [task] = await context.lockTasks(await listWaits(context.db, run.key, 'signal', name));
    if (task) active.settle(task, { kind: 'result', value });
    else await keepSignal(context.db, run.key, name, payloadJson, handOn?.startJson);
  };
  const content = { fingerprint: sha256(payloadJson), isConflictRefused: !mayDiffer };
  await decide(engine, run, asker, 'signal', { name }, deliver, content);
}

export interface Approval {
  readonly isApproved: boolean;
  readonly feedback?: string;
  /** Chooses among several that wait: by the step's name or path, by the item's name, or all. */
  readonly step?: string;
  readonly item?: ItemName;
  readonly all?: boolean;
  /** By `idOfWait`. Unlike a step and an item, an id never comes to mean another question. */
  readonly approvals?: readonly string[];
}

/** The task's number is not enough, because an upgrade can have the same task ask something else. */
export const idOfWait = ({ id, wait }: Pick<Wait, 'id' | 'wait'>): string => `${id}-${sha256(wait ?? '').slice(0, 16)}`;

async function listNamed(db: Db, run: string, ids: ReadonlySet<string>): Promise<Wait[]> {
  const tasks = [...ids].map((id) => Number.parseInt(id, 10));
  return (await findApprovals(db, run, tasks)).filter((wait) => ids.has(idOfWait(wait)));
}

/** A wait may be in a branch of its item that is no item itself. */
async function waitsOfItem(db: Db, waits: readonly Wait[], written: ItemName): Promise<Wait[]> {
  const inItems = waits.filter(({ item }) => item !== null);
  const items = await findItemsAround(
    db,
    inItems[0]?.run,
    inItems.map(({ item_id }) => item_id as number),
  );
  const named = inItems.flatMap((wait) => {
    const item = items.get(wait.item_id as number);
    return item ? { ...item, name: wait.item as string, path: wait.path ?? '', wait } : [];
  });
  const chosen = pickItem(written, named);
  return named.flatMap(({ id, wait }) => (id === chosen?.id ? wait : []));
}

/** What a reader of the run's decisions is told in place of ids. */
function namesIn(waits: readonly Wait[]): object {
  const [step, item] = [waits.map(({ path }) => path), waits.flatMap((wait) => wait.item ?? [])].map(
    (names) => shorten([...new Set(names)].join(', '), NAMES_LENGTH) || undefined,
  );
  return { step, item };
}

export async function answerApproval(engine: Engine, run: RunSummary, asker: Asker, approval: Approval): Promise<void> {
  const { isApproved, feedback = null, step, item, all, approvals } = approval;
  const named = approvals && new Set(approvals);
  await decide(
    engine,
    run,
    asker,
    isApproved ? 'approve' : 'reject',
    { feedback, step, item, approvals },
    async (context, actor, decision) => {
      const active = unfinished(context);
      const open = await (named ? listNamed(context.db, run.key, named) : listWaits(context.db, run.key, 'approval'));
      const atStep = open.filter(({ path }) => step === undefined || `/${path}/`.includes(`/${step}/`));
      const waits = item === undefined ? atStep : await waitsOfItem(context.db, atStep, item);
      if (named && waits.length < named.size)
        throw new Refusal(
          named.size === 1
            ? 'That approval no longer waits: it has been decided, has timed out, was cancelled, or now asks something else.'
            : `Only ${waits.length} of these ${named.size} approvals still wait, so none has been decided.`,
        );
      if (waits.length === 0)
        throw new Refusal(`Run ${run.id} is not waiting for ${(step ?? item) === undefined ? 'an' : 'that'} approval.`);
      if (waits.length > 1 && !all && !named) {
        const some = waits.slice(0, 5).map((wait) => (wait.item === null ? wait.path : `${wait.path} [${wait.item}]`));
        throw new Refusal(
          `Run ${run.id} waits for ${waits.length} approvals, such as ${some.join(', ')}: choose a step or an item, or all.`,
        );
      }
      await checkDecider(
        context.db,
        run,
        waits.map(({ id }) => id),
        asker,
      );
      await describeDecision(context.db, { steps: [...new Set(waits.map(({ path }) => path))], count: waits.length });
      if (named)
        await setDecisionDetails(context.db, run.key, decision.id, JSON.stringify({ feedback, ...namesIn(waits) }));
      for (const task of await context.lockTasks(waits)) {
        if (active.ending) break;
        active.settle(task, approvalOutcome(isApproved, actor, feedback));
      }
    },
  );
}
