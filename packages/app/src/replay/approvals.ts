// Finds the approvals that a fork or a correction would otherwise get round.
import type { Reading } from '@stepwell/engine';
import { decode, encode, formatCount, toText, type ValueMap } from '@stepwell/expressions';
import { APPROVE_ACTION, CHILD_ACTION, callsOf, type Path, type Program, type Step } from '@stepwell/language';
import { ASKED_ELSEWHERE, type Ask, lineageOfStep, Refusal, stepsByPath } from '@stepwell/machine';
import * as store from '@stepwell/store';

export interface Approval {
  readonly run: string;
  readonly path: Path;
  readonly item: string | null;
  readonly input: store.Json | null;
  /** Its arguments read a secret, so only its own step can compute them. */
  readonly isDeferred: boolean;
}

type Passed = Pick<store.Passed, 'entry' | 'path' | 'item'>;
type Run = Pick<store.OpenRun, 'key' | 'definition'>;

/** The approvals that were given in the run at the attempts that count, and all those in the children of such attempts but `except`. */
export async function listApprovals(
  reading: Reading,
  run: Run,
  counts: (row: Passed) => boolean,
  except?: string,
): Promise<Approval[]> {
  const { db, definitions } = reading;
  const { program } = await definitions.get(db, run.definition);
  const childPaths = callsOf(program, CHILD_ACTION);
  const all = await store.listApprovalsAndChildren(
    db,
    run.key,
    [...callsOf(program, APPROVE_ACTION), ASKED_ELSEWHERE],
    childPaths,
  );
  const rows = all.filter(counts);
  const own = rows.flatMap(({ path, item, input }) => {
    const step = stepsByPath(program).get(path);
    const isDeferred = step?.kind === 'call' && step.operands !== undefined;
    return childPaths.includes(path) ? [] : { run: run.key, path, item, input, isDeferred };
  });

  const calls = rows.filter(({ path }) => childPaths.includes(path));
  const keys: (number | undefined)[] = calls.map(({ facts }) => JSON.parse(facts ?? '{}').key);
  // An attempt from before the journal does not name its child, so every child counts.
  const children = keys.includes(undefined)
    ? await store.listChildKeys(db, run.key)
    : (await store.findChildren(db, run.key, { keys: keys as number[] })).map(({ key }) => key);
  for (const child of await store.readOpenRuns(
    db,
    children.filter((key) => key !== except),
  ))
    for (const approval of await listApprovals(reading, child, () => true)) own.push(approval);
  return own;
}

/** An item by its name, and the fan-out that it is of or a step inside that. */
export interface ItemAt {
  readonly name: string | undefined;
  readonly path: Path;
}

/** Whether an attempt was made for an item of this name, for one around or inside it, or outside all fan-outs. */
function isNamesake({ name }: ItemAt, { item }: Pick<Passed, 'item'>): boolean {
  return item === null || (name !== undefined && (`${name}/`.startsWith(`${item}/`) || item.startsWith(`${name}/`)));
}

/** Whether an attempt may have been about this item. Another fan-out can have the same row under any name. */
export function concerns(program: Program, item: ItemAt, attempt: Passed): boolean {
  const fanOutsOf = (path: Path): Step[] =>
    lineageOfStep(program, path).filter((step) => step.kind === 'fork' && step.over);
  const [own, its] = [fanOutsOf(item.path), fanOutsOf(attempt.path)];
  const shared = own.filter((step) => its.includes(step)).length;
  if (shared === its.length || (shared > 0 && shared === own.length)) return isNamesake(item, attempt);
  const outer = (name?: string | null): string | undefined => name?.split('/').slice(0, shared).join('/') ?? '';
  return outer(item.name) === outer(attempt.item);
}

/** A question quotes the last approval, which should be this item's own. */
export function withOwnLast(item: ItemAt, approvals: readonly Approval[]): Approval[] {
  return approvals.toSorted((a, b) => Number(isNamesake(item, a)) - Number(isNamesake(item, b)));
}

/** One question for each step and rule of who may decide, with the last message that was approved there. */
export function toAsks(
  { limits }: Reading,
  approvals: readonly Approval[],
  asking: { key: string; program: Program },
  reason: string,
): Ask[] {
  const asks = new Map<string, Ask & { count: number }>();
  for (const { run, path: given, input, isDeferred } of approvals) {
    const step = stepsByPath(asking.program).get(given);
    const isSameStep = step?.kind === 'call' && step.action === APPROVE_ACTION && isDeferred === Boolean(step.operands);
    const path = run === asking.key && isSameStep ? given : ASKED_ELSEWHERE;
    if (input === null || (isDeferred && path === ASKED_ELSEWHERE))
      throw new Refusal(
        `That would get round the approval at step ${given}, which cannot be asked for again. Start a new run.`,
      );
    const args = decode(input) as ValueMap;
    const identity = isDeferred ? input : encode([given, args.get('approvers') ?? null, args.get('allowSelf') ?? null]);
    const count = (asks.get(identity)?.count ?? 0) + 1;
    const earlier = count > 1 ? `the last of ${formatCount(count)} approvals was` : 'the approval was';
    const message = toText(args.get('message') ?? '', limits);
    if (!isDeferred) args.set('message', message ? `${reason}; ${earlier} for: ${message}` : reason);
    asks.set(identity, { path, argsJson: encode(args), count });
  }
  return Array.from(asks.values(), ({ path, argsJson }) => ({ path, argsJson }));
}
