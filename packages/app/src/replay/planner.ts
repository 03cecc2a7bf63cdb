// Works a replay out for a whole family before any of it begins, so that it is refused as a whole or not at all.
import type { ReplayPlan } from '@stepwell/contract';
import {
  type Definition,
  type Draft,
  draftReplay,
  type Ended,
  itemRunRefusal,
  type Manner,
  mannerFor,
  neverBegan,
  type Order,
  type Reading,
  readEnded,
  takenOver,
  toDefinitionRow,
} from '@stepwell/engine';
import type { ValueMap } from '@stepwell/expressions';
import { InputError, type Program } from '@stepwell/language';
import { pastChildrenOf, Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { findFanOut, findItem } from '../ledger/item-names.ts';
import { planCorrection } from './correction.ts';
import { hasTargetAbove, type Member, reduceFamily } from './family.ts';
import { describeStranded, nothingIn } from './nothing-left.ts';
import { notEnded } from './paused.ts';
import { PlanBuilder } from './plan.ts';
import { filterOf, type ItemChoice, type ReplayRequest } from './request.ts';

/** A run that the replay reopens itself. It takes its children along as it comes to them. */
export interface Top {
  readonly run: Ended;
  readonly draft: Draft;
  readonly order: Order;
  /** The chosen runs below it. */
  readonly awaited: readonly store.RunSummary[];
}

export interface Planned {
  readonly plan: ReplayPlan;
  readonly tops: readonly Top[];
  /** The chosen runs that do not go on, by their keys, each with the reason. */
  readonly leftOut: ReadonlyMap<string, string>;
  /** The variables that the correction sets, each as `{before, after}`. */
  readonly changed?: ValueMap;
}

/**
 * The corrected file as a run of `original` would have it. A copy under another file name is still this workflow, and
 * its later steps find entities in the space where its earlier ones have put them.
 */
export function correctedFor({ name, defaultSpace }: Program, corrected: Definition): Definition {
  const { program, source } = corrected;
  if (program.name === name && program.defaultSpace === defaultSpace) return corrected;
  if (program.name !== name && source.match(/^["']?name["']?\s*:/m))
    throw new Refusal(`That file is the workflow "${program.name}", and the run is of "${name}".`);
  return { ...corrected, program: { ...program, name, defaultSpace } };
}

export class Planner {
  readonly #plan = new PlanBuilder();
  #changed: ValueMap | undefined;

  constructor(
    private readonly reading: Reading,
    private readonly request: ReplayRequest,
    private readonly actor: string,
  ) {}

  async plan(targets: readonly store.RunSummary[]): Promise<Planned> {
    const { mode, isInPlace, isBulk, setJson } = this.request;
    if (setJson !== undefined && (targets.length > 1 || this.request.filter?.items?.length !== 1))
      throw new InputError('a correction is for one item: name it, and one run');
    const [root] = await store.readRunSummaries(this.reading.db, [targets[0]?.root ?? '']);
    if (root?.queue && root.finished_at && root.status !== 'completed') throw itemRunRefusal(root);

    const tops: Top[] = [];
    const leftOut = new Map<string, string>();
    for (const member of await reduceFamily(this.reading, targets, isBulk)) {
      const { run, detachment } = member;
      for (let above: Member | undefined = member; above; above = above.parent) {
        if (above.run.taken_over_by && !isBulk) throw takenOver(above.run);
        if (above.run.taken_over_by)
          member.detachment = `its work has been taken over by the fork ${above.run.taken_over_by}`;
      }
      const isRefused = member.detachment !== detachment || (detachment && mode !== 'itemsOnly');
      if (isRefused && (isBulk || hasTargetAbove(member))) {
        const sentence = `Run ${run.id} is left out: ${member.detachment}.`;
        this.#plan.leave(sentence);
        for (const { key } of [run, ...targetsBelow(member)]) leftOut.set(key, sentence);
        continue;
      }
      const [row] = (await store.readOpenRuns(this.reading.db, [run.key])) as [store.OpenRun];
      const top = await this.#planRun(row, run.parent_id, member, { mode, isInPlace });
      if (!top) throw await nothingIn(this.reading.db, row);
      if (isRefused) {
        throw new Refusal(
          `Run ${run.id} is a child, and ${detachment}, so nothing would use its new outcome. To replay it by itself all the same, add --items-only.`,
        );
      }
      if (detachment) this.#plan.leave(`Run ${run.id} is replayed by itself: ${detachment}.`);
      const stranded = await store.listStrandedChildren(this.reading.db, run.key);
      for (const id of stranded) if (!this.#plan.has(id)) this.#plan.leave(describeStranded(id));
      tops.push({ ...top, awaited: targetsBelow(member) });
    }
    return { plan: this.#plan.build(), tops, leftOut, changed: this.#changed };
  }

  /** Without a member, the run is a child that is replayed whole. Gives nothing where the run has nothing to do. */
  async #planRun(row: store.OpenRun, parent: string | null, member: Member | undefined, asked: Manner) {
    const { db } = this.reading;
    if (!row.finished_at) throw await notEnded(db, row);
    const given = member?.isTarget ? this.request : {};
    const stored = await readEnded(this.reading, row);
    const corrected = given.definition && correctedFor(stored.program, given.definition);
    const run = { ...stored, program: corrected?.program ?? stored.program };
    if (!run.state.header.ending) {
      if (row.status === 'completed') return undefined;
      throw await nothingIn(this.reading.db, row);
    }

    const manner = mannerFor(asked, run.program);
    const filter = filterOf(given);
    const isWhole = member?.isTarget ? !filter : !member || isTakenWhole(member, this.request);
    const links = [...(member?.children.values() ?? [])].map(({ link }) => link);
    const stopped = links.flatMap((link) => (link.kind === 'stopped' ? [link.item] : []));
    const named = filter ? await this.#chooseItems(run, filter) : [];
    const children = await this.#planPastChildren(run, member, isWhole, manner);
    const order: Order = {
      isWhole,
      ids: [...named, ...stopped.filter((id) => id !== null)],
      isRootChosen: stopped.includes(null),
      rewind: given.rewind,
      definition: corrected && toDefinitionRow(corrected).hash,
      correction:
        given.setJson === undefined ? undefined : { item: named[0] as number, valuesJson: given.setJson, asks: [] },
      children,
    };
    const draft = await draftReplay(this.reading, run, order, manner);
    if (!draft) return undefined;
    for (const child of await this.#readChildren(draft.children)) {
      const own = member?.children.get(child.callKey);
      const planned =
        child.row.finished_at && !neverBegan(child.row)
          ? await this.#planChild(child.row, row.id, own, manner)
          : undefined;
      if (planned && (own || Object.keys(planned.order.children ?? {}).length > 0))
        children[child.callKey] = planned.order;
    }

    const { asks = [], changed = this.#changed } =
      (member &&
        order.correction &&
        (await planCorrection(this.reading, run, draft, member, order.correction, this.actor))) ??
      {};
    this.#changed = changed;
    const totals = run.program.steps.some(({ kind }) => kind === 'fork') ? await store.listItemTotals(db, row.key) : [];
    const deadLeaves = totals.reduce((sum, { cause, count }) => sum + (cause === null ? 0 : count), 0);
    this.#plan.add(
      run,
      parent,
      draft,
      asks.map(({ path }) => path),
      deadLeaves,
    );
    return { run, draft, order: { ...order, correction: order.correction && { ...order.correction, asks } } };
  }

  /** A child that is neither a member nor taken whole has only its mended items to carry on. */
  async #planChild(row: store.OpenRun, parent: string, member: Member | undefined, manner: Manner, isWhole = true) {
    const [summary] = await store.readRunSummaries(this.reading.db, [row.key]);
    if (summary?.taken_over_by && (member || row.status !== 'completed')) throw takenOver(summary);
    if (summary?.taken_over_by) return undefined;
    const bystander = summary && !isWhole ? { run: summary, isTarget: false, children: new Map() } : undefined;
    return this.#planRun(row, parent, member ?? bystander, manner);
  }

  async #readChildren(refs: readonly store.ChildRef[]): Promise<{ row: store.OpenRun; callKey: number }[]> {
    const rows =
      refs.length > 0
        ? await store.readOpenRuns(
            this.reading.db,
            refs.map(({ key }) => key),
          )
        : [];
    const callKeys = new Map(refs.map(({ key, call_key }) => [key, call_key]));
    return rows.map((row) => ({ row, callKey: callKeys.get(row.key) as number })).sort((a, b) => a.callKey - b.callKey);
  }

  /** The orders for the children that the run has gone past: those that were chosen, and those with a new output to give. */
  async #planPastChildren({ row, state }: Ended, member: Member | undefined, isWhole: boolean, manner: Manner) {
    const isOnward = manner.mode !== 'itemsOnly';
    const past = pastChildrenOf(state).filter(
      ({ key, isCaught, isUnseen }) => member?.children.has(key) || (isWhole && !isCaught) || (isUnseen && isOnward),
    );
    const isUnseen = new Set(past.flatMap((one) => (one.isUnseen ? one.key : [])));
    const refs =
      past.length > 0 ? await store.findChildren(this.reading.db, row.key, { keys: past.map(({ key }) => key) }) : [];
    const orders: Record<number, Order> = {};
    for (const { row: child, callKey } of await this.#readChildren(refs)) {
      const own = member?.children.get(callKey);
      const planned = await this.#planChild(child, row.id, own, manner, isWhole);
      if (own?.isTarget && !planned && !hasTargetAbove(own) && !isUnseen.has(callKey))
        throw await nothingIn(this.reading.db, child);
      const hasNewOutput =
        isUnseen.has(callKey) || (!planned && !(await readEnded(this.reading, child)).state.hasPastFailures);
      if (planned || (hasNewOutput && isOnward)) orders[callKey] = planned?.order ?? {};
    }
    return orders;
  }

  async #chooseItems({ row, program }: Ended, { items, ...rest }: ItemChoice): Promise<number[]> {
    const { db } = this.reading;
    const filter = { ...rest, fanOut: findFanOut(program, rest.fanOut) };
    const ids = items ? [] : await store.listParkedIds(db, row.key, filter);
    for (const name of items ?? []) {
      const item = await findItem(db, row.key, name, filter, 'parked');
      if (!item)
        throw new Refusal(
          `No failed or cancelled item of run ${row.id} has the ${typeof name === 'number' ? `id ${name}` : `name "${name}"`}.`,
        );
      ids.push(item.id);
    }
    if (ids.length === 0) throw new Refusal(`No failed or cancelled item of run ${row.id} matches that.`);
    return ids;
  }
}

/** A run between a chosen child and a run above that is replayed whole. */
function isTakenWhole(member: Member, request: ReplayRequest): boolean {
  return !filterOf(request) && hasTargetAbove(member);
}

function targetsBelow({ children }: Member): store.RunSummary[] {
  return [...children.values()].flatMap((child) => [...(child.isTarget ? [child.run] : []), ...targetsBelow(child)]);
}
