// Drives a run with its children on the machine alone. It keeps in memory what the engine keeps in Postgres for a replay.

import { DEFAULT_LIMITS, decode, encode, fromPlain } from '@stepwell/expressions';
import {
  EVERY_CHILD,
  Journal,
  leavesOf,
  pastChildrenOf,
  prepareReplay,
  Risk,
  rejoinOf,
  State,
  stepsByPath,
  stepsOfPass,
  transition,
} from '../src/index.ts';
import { isCounted } from '../src/replay/counting.ts';
import { digest } from '../src/replay/digest.ts';
import { MemoryRows } from './rows.js';

const STATUSES = { result: 'completed', failure: 'failed', cancelled: 'cancelled' };

export class Family {
  runs = [];
  #pending = [];
  #now = 0;
  #moves = 0;
  #random = 1;
  rejoins = 0;
  pauses = 0;
  /** The steps at which a pass has paused for a person's word. */
  doubted = [];
  /** The risks for which a replay was refused, before it went on as with `--in-place`. */
  overruled = [];
  rows = new MemoryRows(13);

  /**
   * `perform` gives an effect's outcome and how long it takes. Every `restartEvery` events, a run is read back from its
   * stored form. Every `pauseEvery` times that a replay goes into a child, it pauses there for a while.
   */
  constructor(programs, perform, { restartEvery, yieldEvery, pauseEvery } = {}) {
    Object.assign(this, { programs, perform, restartEvery, yieldEvery, pauseEvery });
  }

  /** Gives the run once nothing in the family is left to do. */
  run(name, inputs) {
    const run = this.start(name, fromPlain(inputs));
    this.settle();
    return run;
  }

  start(name, inputs, parent) {
    const run = new Run(this, this.programs[name], inputs, parent);
    this.runs.push(run);
    run.feed({ kind: 'start', inputs, mayChange: parent?.run.state.header.mayChange });
    return run;
  }

  plan(ms, act) {
    const event = { at: this.#now + ms, act };
    this.#pending.splice(this.#pending.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
    return event;
  }

  settle() {
    for (let event = this.#pending.shift(); event; event = this.#pending.shift()) {
      this.#now = event.at;
      event.act?.();
    }
    this.#now += 1000;
  }

  get world() {
    return {
      limits: DEFAULT_LIMITS,
      now: this.#now,
      random: () => {
        this.#random = (this.#random * 48_271) % 2_147_483_647;
        return this.#random / 2_147_483_647;
      },
      readRow: this.rows.read,
      shouldYield: () => ++this.#moves % this.yieldEvery === 0,
    };
  }
}

class Run {
  state = new State();
  items = new Map();
  history = [];
  notes = [];
  kept = [];
  children = new Map();
  #tasks = new Map();
  #entry = 0;
  #events = 0;
  #journal;
  /** A refusal has said that late rows could repeat the effects of one of its loops. */
  #isWarned = false;

  constructor(family, program, inputs, parent) {
    Object.assign(this, { family, program, inputs, parent, id: family.runs.length, mayRepeat: parent?.mayRepeat });
  }

  /** Replays all that failed here and below, onward. Says whether there was anything to do. */
  replay(inputs) {
    const { program, state } = this;
    const parked = [...this.items.values()].filter((item) => item.parkedJson && /dead|cancelled/.test(item.state));
    const children = pastChildrenOf(state).flatMap(({ key, isCaught }) => (isCaught ? [] : key));
    const isChild = ({ path }) => stepsByPath(program).get(path)?.action === 'workflow.run';
    const prepared = this.#prepare({
      items: parked.map((item) => ({ ...item, isDead: item.state === 'dead' })),
      stillDead: new Map(),
      children,
      isRootChosen: true,
      hasNewInputs: inputs !== undefined,
      tried: new Set(this.history.map(({ path }) => path)),
      seen: new Set(this.history.flatMap((row) => (row.status === 'completed' || isChild(row) ? row.path : []))),
      original: program,
    });
    if (!prepared) return false;
    this.inputs = inputs ?? this.inputs;
    this.ending = undefined;
    const orders = new Map([EVERY_CHILD, ...children].map((key) => [String(key), '{}']));
    const restart = prepared.onward && this.#restartAt(prepared.onward.from);
    this.feed({ kind: 'replay', prepared, restart, orders, defaults: new Map(), childKeys: new Map(), asks: [] });
    return true;
  }

  #prepare(request) {
    try {
      return prepareReplay(this.program, this.state, request);
    } catch (error) {
      if (!(error instanceof Risk)) throw error;
      this.family.overruled.push(error.message);
      this.#isWarned ||= error.message.includes('Late rows move others');
      return prepareReplay(this.program, this.state, { ...request, isInPlace: true, isRegardless: true });
    }
  }

  /** Whether a child that starts at this step is one whose effects a refusal has warned of. */
  #mayRepeatAt(path) {
    return this.mayRepeat || (this.#isWarned && isCounted(this.program, this.state.header.pass.counters, path));
  }

  #restartAt(from = this.kept[0].path) {
    this.kept.length = this.kept.findIndex(({ path }) => path === from) + 1;
    const variables = new Map([['args', this.inputs], ...this.kept.flatMap((row) => [...decode(row.variablesJson)])]);
    return { from, variables, reached: this.kept.map(({ path }) => path), until: this.#entry, comparesArguments: true };
  }

  #readJournal() {
    const { until, entries } = this.state.header.pass;
    const paths = new Set(stepsOfPass(this.program, this.state.header.pass).map(({ path }) => path));
    const calls = this.history.filter(
      (row) => row.digest && !row.isReplayed && row.entry <= until && paths.has(row.path),
    );
    const journal = new Journal(this.program, this.state, {
      calls: calls.map((row) => ({ ...row })),
      notes: this.notes.filter(({ entry, isApplied }) => entry <= until || !isApplied),
      items: [...this.items.values()].flatMap((item) =>
        item.fork < entries && paths.has(item.path) ? { ...item } : [],
      ),
    });
    for (const { entry, outcome } of calls) journal.outcomes.set(entry, () => outcome);
    return journal;
  }

  feed(event, attempt) {
    const { family } = this;
    if (event.kind !== 'replay' && ++this.#events % family.restartEvery === 0) {
      this.state = new State().apply([this.state.takeSnapshot()]);
      this.#journal = undefined;
    }
    const { pass } = this.state.header;
    if (pass && event.kind !== 'replay' && this.#journal?.version !== pass.version) this.#journal = this.#readJournal();
    const { batchedAttempts, commands, facts, failures } = transition(this.program, this.state, event, {
      ...family.world,
      run: () => new Map(),
      idempotencyKey: (task) => `${this.id}-${task}`,
      isChild: this.parent !== undefined,
      journal: this.#journal,
    });
    if (attempt)
      this.history.push({ ...attempt, entry: ++this.#entry, facts: JSON.parse(JSON.stringify(facts ?? {})) });
    for (const one of batchedAttempts) this.#addBatched(one);
    for (const { failure, entry: item } of failures)
      this.history.push({ entry: ++this.#entry, item, path: failure.path, status: 'failed' });
    for (const command of commands) this.#obey(command);
  }

  answer(task, outcome) {
    const { call } = this.#tasks.get(task);
    this.#tasks.delete(task);
    const status = STATUSES[outcome.kind];
    const attempt = call && { item: call.entry, path: call.path, status, digest: digest(call.argsJson), outcome };
    this.feed({ kind: 'outcome', task, outcome }, attempt);
  }

  #await(task, ms, act, call) {
    this.#tasks.set(task, { call, event: this.family.plan(ms, act) });
  }

  #obey(command) {
    const { kind, task, id } = command;
    const attemptAt = (entry) => this.history.find((row) => row.entry === entry);
    if (kind === 'call') this.#call(command);
    else if (kind === 'yield' || kind === 'chore') this.#await(task, 0, () => this.#doChore(command));
    else if (kind === 'clearTimer' && this.#tasks.has(task)) this.#tasks.get(task).event.act = undefined;
    else if (kind === 'pause') this.family.doubted.push(stepsByPath(this.program).get(command.path));
    else if (kind === 'cancel') this.#cancel(task);
    else if (kind === 'listItems') this.#list(command);
    else if (kind === 'item') this.#change(command);
    else if (kind === 'repark') this.items.get(id).parkedJson = command.parkedJson;
    else if (kind === 'moveItems') this.#move(command);
    else if (kind === 'keepVariables') this.kept.push(command);
    else if (kind === 'note')
      this.notes.push({
        ...JSON.parse(JSON.stringify(command.note)),
        entry: ++this.#entry,
        isApplied: command.isApplied,
      });
    else if (kind === 'replayAttempts') this.#markReplayed(command);
    else if (kind === 'replaceAttempt') attemptAt(command.entry).isReplayed = true;
    else if (kind === 'moveAttempt') attemptAt(command.entry).item = command.item;
    else if (kind === 'finish') this.#finish(command.ending);
    // The only timers here bound a `finally` or a batch's wait, and are cleared in time.
    else if (!kind.endsWith('Timer')) throw new Error(`no workflow here has the command ${kind}`);
  }

  #doChore({ task, chore }) {
    const value = this.family.rows.doChore(chore, (id) => this.items.get(id).resultJson);
    this.answer(task, { kind: 'result', value });
  }

  #addBatched({ entry: item, path, argsJson, outcome, facts = {} }) {
    const attempt = { item, path, status: STATUSES[outcome.kind], digest: digest(argsJson), outcome };
    this.history.push({ ...attempt, entry: ++this.#entry, facts: JSON.parse(JSON.stringify(facts)) });
  }

  #call(call) {
    const { task, keyTask, action, argsJson } = call;
    const args = JSON.parse(argsJson);
    const act = () =>
      action === 'workflow.run'
        ? this.#enterChild(call, args)
        : action === 't.rows'
          ? this.answer(task, { kind: 'result', value: this.family.rows.make(fromPlain(args.list)) })
          : this.answer(task, this.family.perform(args, `${this.id}-${keyTask}`, this));
    this.#await(task, args.ms ?? 0, act, call);
  }

  #enterChild(call, args) {
    const [{ task, keyTask }, { name, inputs: given }] = [call, args];
    const [parent, inputs] = [{ run: this, task, mayRepeat: this.#mayRepeatAt(call.path) }, fromPlain(given)];
    const before = this.children.get(keyTask);
    if (before && ++this.family.rejoins % this.family.pauseEvery === 0) {
      this.family.pauses += 1;
      const goOn = () => {
        this.#await(task, 0, () => this.#enterChild(call, args), call);
        this.feed({ kind: 'paused', task, isPaused: false });
      };
      this.#await(task, 50, goOn, call);
      return this.feed({ kind: 'paused', task, isPaused: true });
    }
    const isChanged = before && rejoinOf(this.state, task).isAffected && encode(inputs) !== encode(before.inputs);
    const waiting = this.#tasks.get(task);
    if (before) before.parent = parent;
    waiting.child = before ?? this.family.start(name, inputs, parent);
    this.children.set(keyTask, waiting.child);
    if (before && !before.replay(isChanged ? inputs : undefined))
      before.#finish({ ...before.ending, leaves: leavesOf(before.state) });
  }

  #cancel(task) {
    const waiting = this.#tasks.get(task);
    waiting.isCancelled = true;
    if (waiting.child) this.family.plan(0, () => waiting.child.ending ?? waiting.child.feed({ kind: 'cancel' }));
    else waiting.event.act = undefined;
    if (!waiting.child) this.family.plan(0, () => this.answer(task, { kind: 'cancelled' }));
  }

  #finish(ending) {
    this.ending = ending;
    for (const { event } of this.#tasks.values()) event.act = undefined;
    this.#tasks.clear();
    if (!this.parent) return;
    const { run, task } = this.parent;
    const { status, outputJson, leaves, failure } = ending;
    const outcome = {
      completed: { kind: 'result', value: outputJson && decode(outputJson), leaves },
      failed: { kind: 'failure', failure },
    };
    this.family.plan(0, () => run.answer(task, outcome[status] ?? { kind: 'cancelled' }));
  }

  #list({ fork, path, parent, within, from, to, keys, digests, ids, state = 'pending' }) {
    for (let at = 0; at < to - from; at += 1) {
      const id = ids ? ids[at] : fork + from + at;
      const place = { within, key: keys?.[at] ?? String(from + at), digest: digests?.[at] ?? null };
      if (id !== null) this.items.set(id, { id, fork, path, parent, state, ...this.items.get(id), ...place });
    }
  }

  #change({ id, state, failure, parkedJson, resultJson }) {
    Object.assign(this.items.get(id), { state, failure, resultJson }, parkedJson !== undefined && { parkedJson });
  }

  #move({ fork, from, to = Infinity, was, state }) {
    for (const item of this.items.values())
      if (item.fork === fork && item.id >= from && item.id < to && item.state === was) item.state = state;
  }

  #markReplayed({ item, paths }) {
    const own = this.history.filter((row) => row.item === item);
    for (const path of paths) {
      const last = own.findLastIndex((row) => row.path === path);
      for (const row of last < 0 ? [] : own.slice(last)) row.isReplayed ||= row.status === 'failed';
    }
  }
}
