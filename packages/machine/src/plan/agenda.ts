import { fromPlain, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { Plan, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { stepsByPath } from '../program.ts';
import type { Place } from '../protocol.ts';
import { type Branch, type ForkFrame, HIDDEN, type PlanFrame } from '../state/branch.ts';
import { followersOf } from './reach.ts';

const [PENDING, BEGUN, ENDED] = [0, 1, 2];

type Part = 'states' | 'waits' | 'places' | 'order';

/** Where each node of a running plan stands. It lives in a variable, so that a node's end stores only what it changes. */
export class Agenda {
  readonly plan: Plan;
  readonly #name: string;

  constructor(
    private readonly context: Pick<Context, 'program' | 'state'>,
    readonly owner: Branch,
    readonly frame: ForkFrame,
  ) {
    this.plan = (stepsByPath(context.program).get(frame.path) as StepOf<'fork'>).plan as Plan;
    this.#name = HIDDEN.plan(frame);
  }

  get counts(): PlanFrame {
    return this.frame.plan as PlanFrame;
  }

  /** For each node that has chosen, the node that it chose, or null for none. */
  get routes(): ReadonlyMap<string, number | null> {
    return this.#whole.get('routes') as Map<string, number | null>;
  }

  get unended(): number[] {
    return this.#part('states').flatMap((state, node) => (state === ENDED ? [] : node));
  }

  get started(): ReadonlySet<Value> {
    return new Set(this.#part('order').slice(0, this.frame.started));
  }

  open(): void {
    const each = (value: Value): Value[] => this.plan.nodes.map(() => value);
    const parts = { states: each(PENDING), waits: [], places: each(null), order: [], routes: new Map() };
    this.context.state.variables.set(this.owner.id, this.#name, new Map<string, Value>(Object.entries(parts)));
    this.recount();
  }

  /** Works out anew what each node waits for. */
  recount(): void {
    const states = this.#part('states');
    const waits = this.plan.nodes.map(({ after }) => after.filter((node) => states[node] !== ENDED).length);
    this.#set([], 'waits', waits);
    for (const [node, count] of waits.entries()) if (count === 0) this.#ready(node);
  }

  /** The node that has been ready the longest. */
  get next(): number {
    return Number(this.#part('order')[this.frame.started]);
  }

  /** Where the shell steps before a node ran. */
  placeOf(node: number): Place | undefined {
    const places = this.#part('places');
    const before = this.plan.nodes[node]?.after.find((one) => places[one] !== null);
    return before === undefined ? this.owner.place : (toPlain(places[before] ?? null) as Place);
  }

  end(node: number, place: Place | undefined): void {
    this.#set(['states'], node, ENDED);
    if (place) this.#set(['places'], node, fromPlain(place));
    for (const follower of followersOf(this.plan)[node] ?? []) {
      const left = Number(this.#part('waits')[follower]) - 1;
      this.#set(['waits'], follower, left);
      if (left === 0) this.#ready(follower);
    }
  }

  choose(node: number, target: number | null): void {
    this.#set(['routes'], String(node), target);
  }

  /** Makes a node pending again, with those of `others` that have ended. Gives them all. */
  repeat(node: number, others: readonly number[]): number[] {
    const again = [...others.filter((other) => this.#part('states')[other] === ENDED), node];
    for (const one of again) {
      this.#set(['states'], one, PENDING);
      this.context.state.variables.edit(this.owner.id, this.#name, ['routes'], [['delete', null, String(one)]]);
    }
    this.recount();
    return again;
  }

  #ready(node: number): void {
    if (this.#part('states')[node] !== PENDING) return;
    this.#set(['states'], node, BEGUN);
    this.context.state.variables.edit(this.owner.id, this.#name, ['order'], [['push', node]]);
    this.counts.ready += 1;
  }

  get #whole(): ValueMap {
    return this.context.state.variables.get(this.owner.id, this.#name) as ValueMap;
  }

  #part(name: Part): readonly Value[] {
    return this.#whole.get(name) as Value[];
  }

  #set(path: string[], key: string | number, value: Value): void {
    this.context.state.variables.edit(this.owner.id, this.#name, path, [['set', value, key]]);
  }
}
