import { encode, type Value, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, conform, type Path } from '@stepwell/language';
import { startClock } from '../clock.ts';
import type { Context } from '../context.ts';
import { noteResumed } from '../journal/resumed.ts';
import { stepsByPath } from '../program.ts';
import type { Ask, TaskId } from '../protocol.ts';
import { type Branch, HIDDEN, type Mark, ROOT } from '../state/branch.ts';
import { correctionOf } from './approvals.ts';
import { childAt } from './children.ts';
import { type Layout, layoutOf } from './layout.ts';
import { supersede } from './mark.ts';
import { type Chosen, toReopened } from './parking.ts';
import { ownersOf, pastOf } from './past.ts';
import type { Prepared } from './prepare.ts';
import { finishedAt, reopenSealed } from './sealed.ts';

/** Where an onward pass begins, as the run was when it first got there. */
export interface Restart {
  readonly from: Path;
  /** With the inputs. */
  readonly variables: ValueMap;
  /** The top-level steps that the run had reached by then, `from` too. */
  readonly reached: readonly Path[];
  /** The last entry of the run's history. */
  readonly until: number;
  /** Whether a finished effect runs again where its arguments differ. */
  readonly comparesArguments: boolean;
  readonly isOnward: boolean;
  /** It is a child that another element has taken over. */
  readonly isReplaced?: boolean;
}

export interface Replay {
  readonly prepared: Prepared;
  /** There where `prepared` has `onward`. */
  readonly restart?: Restart;
  /** Defaults of inputs, for those that a corrected file has added. */
  readonly defaults: ValueMap;
  /** The inputs that the file describes otherwise than the one that the run had. */
  readonly changedInputs?: readonly string[];
  /** As in HIDDEN.orders. */
  readonly orders: ReadonlyMap<string, string>;
  /** The keys of the children that marks name by their ids. */
  readonly childKeys: ReadonlyMap<string, TaskId>;
  /** The approvals that the corrected item has had. */
  readonly asks: readonly Ask[];
}

/** Reopens an ended run. */
export function replay(context: Context, request: Replay): void {
  const { state, program } = context;
  const { prepared, restart } = request;
  const { chosen, awaited, resume, rewound } = prepared;
  const root = state.open(ROOT);
  for (const fork of [...rewound.values()].flat()) supersede(context, fork);
  if (resume) reopenRoot(context, request, root, resume);
  const layout = layoutOf(context, prepared, restart);
  const { isInPlace } = layout;
  for (const item of chosen) reopenItem(context, request, item, isInPlace(item));
  for (const item of awaited) reopenItem(context, request, item, false);

  if (restart && prepared.isSealed)
    beginSealedPass(context, { ...prepared, chosen: chosen.filter(isInPlace) }, restart, layout, root);
  else if (restart) beginPass(context, prepared, restart, layout, root);
  else {
    const ownPast = handOut(context, prepared.past, chosen);
    keepOnly(context, layout);
    storeChosen(context, prepared);
    Object.assign(state.header, { unseen: prepared.unseen, altered: prepared.altered, revised: prepared.revised });
    Object.assign(root, { cursor: { kind: 'resume' }, replay: { past: ownPast, mark: root.mark, resume } });
  }
  const ahead = [...chosen.filter((item) => !isInPlace(item)), ...awaited].map(
    ({ parked }) => [String(parked.entry.id), true] as const,
  );
  state.variables.set(ROOT, HIDDEN.chosen, new Map(ahead));
  state.variables.set(ROOT, HIDDEN.orders, new Map(request.orders));
  addDefaults(context, request.defaults, request.changedInputs ?? []);
  const { pass } = state.header;
  if (pass) pass.version = state.nextNumber();
  Object.assign(state.header, { waived: prepared.waived, steps: 0, yieldTask: undefined });
  Object.assign(root, { stop: undefined, mark: undefined });
  state.enqueue(root);
  startClock(context, program.timeoutMs);
}

/** Gives the run's inputs the defaults that another file has added. */
export function addDefaults({ state, program }: Context, defaults: ValueMap, changed: readonly string[]): void {
  const args = state.variables.get(ROOT, 'args');
  const added = [...defaults].filter(([name]) => args instanceof Map && !args.has(name));
  // A corrected file may also have added defaults inside an input.
  for (const input of program.inputs.filter(({ name }) => changed.includes(name))) {
    const given = args instanceof Map ? args.get(input.name) : undefined;
    const filled = given && conform(input, given).value;
    if (filled && filled !== given) added.push([input.name, filled]);
  }
  state.variables.edit(
    ROOT,
    'args',
    [],
    added.map(([name, value]) => ['set', value, name]),
  );
}

function keepOnly({ state: { variables } }: Context, { isKept, childrenAhead }: Layout): void {
  for (const id of childrenAhead) variables.edit(ROOT, HIDDEN.past(id), [], [['set', true, 'isAhead']]);
  for (const name of variables.of(ROOT).keys()) if (!isKept(name)) variables.unset(ROOT, name);
}

function beginSealedPass(context: Context, prepared: Prepared, restart: Restart, layout: Layout, root: Branch): void {
  const finished = finishedAt(context.state, restart.from) as ValueMap;
  const id = Number(finished.get('id'));
  // The replay has counted the dead only in forks with a chosen item. Any that this one has keep it replayable.
  const isUncounted = pastOf(context, id) && !prepared.chosen.some(({ fork }) => fork === id);
  const stillDead = isUncounted ? new Map([[id, { count: 0, givenUp: 1, first: '' }]]) : prepared.stillDead;
  beginPass(context, prepared, restart, layout, root);
  storeChosen(context, { ...prepared, stillDead });
  reopenSealed(context, root, restart.from, finished);
}

function linkChild({ program }: Context, { childKeys }: Replay, mark: Mark): void {
  mark.keyTask ??= childKeys.get(childAt(program, mark)?.id ?? '');
}

function reopenRoot(context: Context, request: Replay, root: Branch, resume: Mark): void {
  const { rewound, target } = request.prepared;
  linkChild(context, request, resume);
  const read = (name: string): Value | undefined => context.state.variables.get(ROOT, name);
  const changes = { rewind: rewound.has(null) ? target : undefined };
  noteResumed(context, { item: null, mark: root.mark as Mark, read, changes }, !request.restart);
}

function reopenItem(
  context: Context,
  request: Replay,
  { parked, stopped, variables, path: fork }: Chosen,
  isApplied: boolean,
): void {
  const { rewound, target, correction } = request.prepared;
  const { id } = parked.entry;
  linkChild(context, request, parked.mark);
  let correctionJson: string | undefined;
  if (correction?.item === id) {
    const waiting = (variables.get(HIDDEN.correction) as ValueMap | undefined)?.get('values') as ValueMap | undefined;
    const whole = correctionOf(new Map([...(waiting ?? []), ...correction.values]), request.asks);
    variables.set(HIDDEN.correction, whole);
    correctionJson = encode(whole);
    // With other arguments, a call that was cut off is another effect.
    if (!childAt(context.program, parked.mark)) parked.mark.keyTask = undefined;
  }
  const changes = {
    place: parked.place,
    rewind: rewound.has(id) ? target : undefined,
    forks: rewound.get(id),
    correctionJson,
  };
  noteResumed(context, { item: id, fork, mark: stopped, read: (name) => variables.get(name), changes }, isApplied);
}

/** Puts the run back to where it was at a top-level step. What it has done since is in the journal. */
function beginPass(
  context: Context,
  { onward, isSealed }: Prepared,
  restart: Restart,
  layout: Layout,
  root: Branch,
): void {
  const { variables, header } = context.state;
  const { from, until } = restart;
  keepOnly(context, layout);
  for (const [name, value] of restart.variables) variables.set(ROOT, name, value);
  for (const path of restart.reached) variables.set(ROOT, HIDDEN.reached(path), true);
  for (const name of [HIDDEN.usedEntries, HIDDEN.usedForks]) variables.set(ROOT, name, new Map());

  // An earlier pass may have stopped before it came to the steps that it affected.
  const join = (list: 'affected' | 'steered' | 'counters' | 'relisted' | 'undone'): Path[] => [
    ...new Set([...(header.pass?.[list] ?? []), ...(onward?.[list] ?? [])]),
  ];
  const isCompared = (path: Path): boolean => restart.comparesArguments || !isEffect(context, path);
  const number = (header.pass?.number ?? 0) + 1;
  header.pass = {
    number,
    version: 0,
    from,
    until,
    entries: header.entries,
    affected: join('affected').filter(isCompared),
    steered: join('steered'),
    counters: join('counters'),
    relisted: join('relisted'),
    undone: join('undone'),
    isOnward: restart.isOnward || header.pass?.isOnward,
    isSealed,
  };
  Object.assign(header, { changed: [], unseen: undefined, altered: undefined, revised: undefined, mayChange: true });
  Object.assign(root, { replay: undefined, assigned: undefined, reusedKey: undefined, reusedDraws: undefined });
  if (restart.isReplaced) header.replacedAt = until;
  root.isReplaced = restart.isReplaced || undefined;
  root.frames.length = 0;
  context.enter(root, from);
}

/** A child is no effect of its own: it takes its new inputs on as its parent does. */
function isEffect({ program }: Context, path: Path): boolean {
  const step = stepsByPath(program).get(path);
  return step?.kind === 'call' && step.action !== CHILD_ACTION;
}

/** Gives each past fan-out to the nearest branch around it that goes on, so that they can share variables. The rest are the run's. */
function handOut(context: Context, past: readonly number[], chosen: readonly Chosen[]): number[] {
  const byEntry = new Map(chosen.map((item) => [item.parked.entry.id, item]));
  return past.filter((fork) => {
    const [host] = ownersOf(context, fork).flatMap((entry) => byEntry.get(entry) ?? []);
    if (host) host.parked = { ...host.parked, past: [...(host.parked.past ?? []), fork] };
    return !host;
  });
}

/** Each fork finds its own branches here when it is reopened: the failed ones first. */
function storeChosen({ state }: Context, { stillDead, chosen }: Prepared): void {
  const byFork = new Map<number, Chosen[]>(Array.from(stillDead.keys(), (fork) => [fork, []]));
  for (const item of chosen) {
    const siblings = byFork.get(item.fork) ?? [];
    siblings.push(item);
    byFork.set(item.fork, siblings);
  }
  for (const [fork, items] of byFork) {
    const branches = items.toSorted((a, b) => Number(b.isDead) - Number(a.isDead)).map(toReopened);
    const { count = 0, givenUp = 0, first = null } = stillDead.get(fork) ?? {};
    const record = {
      stillDead: count,
      givenUp,
      firstFailure: first,
      deadChosen: items.filter(({ isDead }) => isDead).length,
      branches,
    };
    state.variables.set(ROOT, HIDDEN.reopened(fork), new Map<string, Value>(Object.entries(record)));
  }
}
