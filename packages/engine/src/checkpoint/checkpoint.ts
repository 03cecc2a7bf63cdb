import { childOutcome } from '@stepwell/actions';
import { encode, type ValueMap } from '@stepwell/expressions';
import { Refusal, type State } from '@stepwell/machine';
import {
  allowLongWork,
  clearForPass,
  type Db,
  dropProgress,
  linkChild,
  lockFamilies,
  lockTasks,
  noteReopened,
  type OpenRun,
  type OpenTask,
  readOpenRuns,
} from '@stepwell/store';
import { shownInputs } from '../admission/new-run.ts';
import type { Gather } from '../batcher.ts';
import { lockEffects, performEffect } from '../effects/perform.ts';
import { type Draft, type Ended, toReplay } from '../replay/draft.ts';
import { loadJournal } from '../replay/journals.ts';
import type { Order } from '../replay/order.ts';
import { findRejoin } from '../replay/rejoin.ts';
import { upgradeRun } from '../upgrade/upgrade.ts';
import { ActiveRun } from './active-run.ts';
import { Children } from './children.ts';
import type { DecisionContext, FollowUp, Input, Report } from './inputs.ts';
import { loadStates } from './load.ts';
import { CANCELLED, cancelTask, NULL_RESULT, recover } from './outcomes.ts';
import { noteChildEnded, putOffForPauses, stopClock } from './timeouts.ts';
import { beginPause, beginWait, endPause, outcomeWhenDue, outlastsPause } from './waits.ts';
import { type CheckpointResult, type CheckpointServices, Work } from './work.ts';

/** How soon a task whose action a worker lacked is offered again. */
const DECLINED_MS = 1000;

/**
 * Applies a batch of inputs, with all that follows from them in parent and child runs, inside the transaction `db`.
 * `isSlow` says that an earlier try at this batch took too long. What `gather` has for these families once they are locked
 * is added to `inputs`, so the longer a batch waits for other workers, the more it does in its turn.
 */
export async function checkpoint(
  db: Db,
  inputs: Input[],
  services: CheckpointServices,
  isSlow: boolean,
  gather?: Gather<Input>,
): Promise<CheckpointResult> {
  const roots = new Set(inputs.map(({ root }) => root));
  const { runs, now } = await lockFamilies(db, [...roots]);
  if (gather) inputs.push(...gather(({ root }) => roots.has(root)));
  await lockEffects(
    db,
    inputs.flatMap((input) => (input.kind === 'report' && input.report?.kind === 'effect' ? input.report.effect : [])),
  );
  return new Checkpoint(db, new Work(services, now), runs).apply(inputs, isSlow);
}

/** Applies inputs to the runs of `work` and stores the changes. Its transaction must have locked the families of `roots`. */
export class Checkpoint {
  readonly #work: Work;
  readonly #rows: Map<string, OpenRun>;
  readonly #children: Children;

  constructor(
    private readonly db: Db,
    work: Work,
    roots: readonly OpenRun[],
  ) {
    this.#work = work;
    this.#rows = new Map(roots.map((row) => [row.key, row]));
    this.#children = new Children(db, work.services.definitions, work.admission);
  }

  async apply(inputs: readonly (Input | FollowUp)[], isSlow = false): Promise<CheckpointResult> {
    if (isSlow) await this.#allowLongWork();
    for (let round = inputs; round.length > 0; round = this.#work.followUps.splice(0)) {
      await this.#load(round);
      for (const input of round) {
        await this.#applyOne(input);
        if (this.#work.hasRowsAhead) await this.#work.writeAhead(this.db);
      }
      // The next round may cancel these children, and reads them like any other run.
      await this.#work.admission.write(this.db);
    }
    return this.#work.store(this.db);
  }

  async #load(round: readonly (Input | FollowUp)[]): Promise<void> {
    const { db } = this;
    const { tasks } = this.#work;
    const keys = [...new Set(round.map(({ run }) => run))].filter((key) => !this.#work.runs.has(key));
    const unread = keys.filter((key) => !this.#rows.has(key));
    if (unread.length > 0) for (const row of await readOpenRuns(db, unread)) this.#rows.set(row.key, row);

    const unfinished = keys.flatMap((key) => this.#rows.get(key) ?? []).filter(({ finished_at }) => !finished_at);
    const { cache, definitions } = this.#work.services;
    const streaks = unfinished.map(({ key, revision }) => {
      const root = cache.peek(key)?.root;
      return root?.row.revision === revision ? root.streak : 0;
    });
    const states = await loadStates(db, cache, unfinished, () => this.#allowLongWork());
    for (const [at, row] of unfinished.entries()) {
      const { program } = await definitions.get(db, row.definition);
      const state = states.get(row.key) as State;
      if (state.header.pass) await loadJournal(db, row.key, program, state, () => this.#allowLongWork());
      this.#work.runs.set(row.key, new ActiveRun(row, program, state, this.#work, streaks[at]));
    }

    const unlocked = round.flatMap((input) => ('id' in input && !tasks.knows(input) ? input : []));
    const locked = unlocked.length > 0 ? await lockTasks(db, unlocked) : [];
    for (const task of locked) tasks.load(task);
    // What looked like a crash may have been a step so slow that its worker could not renew.
    if (locked.some(({ crashes }) => crashes > 0)) await this.#allowLongWork();
  }

  #allowLongWork(): Promise<void> {
    this.#work.hasTime = true;
    return allowLongWork(
      this.db,
      Array.from(this.#work.services.heartbeats, ({ id }) => id),
    );
  }

  async #applyOne(input: Input | FollowUp): Promise<void> {
    const { tasks, now, limits } = this.#work;
    const run = this.#work.runs.get(input.run);
    if (input.kind === 'decision' && !this.#rows.has(input.root)) throw new Refusal('That run has just been pruned.');
    if (input.kind === 'decision') return input.apply(this.#decisionContext(this.#rows.get(input.run) as OpenRun));
    if (!run || run.ending) return;
    if (input.kind === 'cancel') return run.cancel();
    if (input.kind === 'waive') return void run.feed({ kind: 'waive', at: input.at });
    const task = tasks.get(input);
    if (!task) return;

    switch (input.kind) {
      case 'report':
        // The fence: only the current claim can speak for a task.
        if (task.claim !== input.claim) return;
        this.#work.succession.offer(input.root, input.offer);
        run.history.addLines(task, input.lines ?? []);
        if (input.hasProgress && input.report?.kind === 'result') await dropProgress(this.db, task);
        return input.report && this.#applyReport(run, task, input.report);
      case 'due':
        if (task.state !== 'waiting' || !task.due_at || task.due_at > now) return;
        if (await putOffForPauses(this.db, this.#work, run, task)) return;
        if (await outlastsPause(this.db, this.#work, task)) return;
        if (task.kind !== 'call' && task.kind !== 'throttle') return run.settle(task, outcomeWhenDue(task));
        if (task.item_id !== null)
          this.#work.items.change(task.run, run.program, { id: task.item_id, state: 'running' });
        return tasks.requeue(task);
      case 'countPauses':
        return void (await putOffForPauses(this.db, this.#work, run, task));
      case 'stopClock':
        return stopClock(this.db, this.#work, run, task, input.dueAt);
      case 'granted':
        return run.settle(task, NULL_RESULT);
      case 'childWaits':
        run.feed({ kind: 'waiting', task: task.id, isWaiting: input.isWaiting });
        return;
      case 'childPaused':
        run.feed({ kind: 'paused', task: task.id, isPaused: input.isPaused });
        return;
      case 'unpause':
        return endPause(this.#work, run, task);
      case 'fail':
        return task.state === input.state ? run.settle(task, { kind: 'failure', failure: input.failure }) : undefined;
      case 'cancelTask':
        return cancelTask(this.#work, run, task);
      case 'childEnded':
        noteChildEnded(this.#work, run, task);
        return run.settle(
          task,
          task.is_cancelled && input.ending.status === 'cancelled'
            ? CANCELLED
            : childOutcome(input.ending, input.child, limits),
        );
    }
  }

  #decisionContext(row: OpenRun): DecisionContext {
    const { db } = this;
    const { tasks, now } = this.#work;
    return {
      db,
      now,
      row,
      active: this.#work.runs.get(row.key),
      async lockTasks(keys) {
        const locked = await lockTasks(db, keys);
        for (const task of locked) tasks.load(task);
        return locked;
      },
      follow: (followUp) => this.#work.followUps.push(followUp),
      allowLongWork: () => this.#allowLongWork(),
      replay: (run, draft, order) => this.#replay(run, draft, order),
      upgrade: (run, definition) => this.#allowLongWork().then(() => upgradeRun(db, this.#work, run, definition)),
    };
  }

  /** The run takes a concurrency slot again, and its tasks wait until it has one. `inputs` are a child's new ones. */
  async #replay(ended: Ended, draft: Draft, order: Order, inputs?: ValueMap): Promise<void> {
    const { db } = this;
    const { row, state, program } = ended;
    const { services, queues, runs, admission } = this.#work;
    queues.reopen(row.parent === null ? row : (this.#rows.get(row.root) as OpenRun));
    // A cached state may be from before the run's end.
    services.cache.take(row.key);
    await noteReopened(db, row.key, inputs && encode(shownInputs(program, inputs)));
    if (draft.restart) await clearForPass(db, row.key, draft.restart.keptAt, draft.restart.paths);
    Object.assign(row, {
      definition: order.definition ?? row.definition,
      finished_at: null,
      error: null,
      is_cancelling: false,
    });
    const run = new ActiveRun(row, program, state, this.#work);
    this.#rows.set(row.key, row);
    runs.set(row.key, run);
    admission.reopen(program, row, inputs ?? (state.inputs as ValueMap));
    run.feed({ kind: 'replay', ...toReplay(ended, draft, order, inputs) });
  }

  /** A replayed `workflow.run` goes on with the child that it started before. Returns false if a new child is needed. */
  async #rejoin(parent: ActiveRun, task: OpenTask, call: Extract<Report, { kind: 'child' }>): Promise<boolean> {
    const { db } = this;
    const { services, tasks, runs, limits } = this.#work;
    await this.#allowLongWork();
    const found = await findRejoin({ db, limits, definitions: services.definitions }, parent.state, task, call);
    if (found.kind === 'start') return false;
    if (found.kind === 'refused') parent.settle(task, { kind: 'failure', failure: found.failure });
    else if (found.kind === 'pause') beginPause(this.#work, parent, task, found.doubt);
    else if (found.kind === 'ended') parent.settle(task, childOutcome(found.ending, found.row, limits));
    else {
      const stored = found.kind === 'wait' ? found.row : found.run.row;
      const loaded = runs.get(stored.key);
      const row = loaded?.row ?? stored;
      row.parent_task = task.id;
      await linkChild(db, row.key, task.id, task.key_task as number);
      tasks.park(task, null, { kind: 'child', child: row.key });
      if (found.kind === 'replay') await this.#replay(found.run, found.draft, found.order, found.inputs);
      else if (loaded?.ending) parent.settle(task, childOutcome(loaded.ending, row, limits));
    }
    return true;
  }

  async #applyReport(run: ActiveRun, task: OpenTask, report: Report): Promise<void> {
    const { tasks, queues, now, limits } = this.#work;
    queues.endAttempt(task);
    if (report.kind === 'result' || report.kind === 'failure') return run.settle(task, report);
    if (task.is_cancelled) return run.settle(task, CANCELLED);
    if (report.kind === 'lost') {
      const isSettled = await queues.hasSettledItself(this.db, run.row);
      return isSettled ? run.settle(task, NULL_RESULT) : recover(this.#work, run, task, report.isCrash);
    }
    if (report.kind === 'early') return tasks.requeue(task, { has_turn: false });
    if (report.kind === 'declined') return tasks.park(task, new Date(now.getTime() + DECLINED_MS), { wait: '' });
    if (report.kind === 'effect') {
      const context = { db: this.db, now, limits, run: run.row };
      return run.settle(task, await performEffect(report.effect, context, this.#work.notices));
    }
    if ('text' in report) return beginWait(this.db, this.#work, run, task, report, limits);
    if (report.kind !== 'child') {
      const dueAt = new Date(report.kind === 'sleep' ? now.getTime() + report.forMs : report.time);
      return dueAt > now ? tasks.park(task, dueAt, { kind: 'sleep' }) : run.settle(task, NULL_RESULT);
    }

    const isReplayed = task.key_task !== null && task.key_task !== task.id;
    if (isReplayed && (await this.#rejoin(run, task, report))) return;
    const child = await this.#children.start(run, task, report.workflow, report.inputs);
    if ('code' in child) return run.settle(task, { kind: 'failure', failure: child });
    if (isReplayed) {
      await this.#work.admission.write(this.db);
      await linkChild(this.db, child.run.key, task.id, task.key_task as number);
    }
    if (child.refusal) return run.settle(task, { kind: 'failure', failure: child.refusal });
    tasks.park(task, null, { kind: 'child', child: child.run.key });
  }
}
