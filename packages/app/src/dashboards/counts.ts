import type { System } from '@stepwell/workspace';
import { countBy, sum } from '../tracking/overview.ts';
import type { Evidence, Total } from './evidence.ts';
import type { Facts } from './facts.ts';
import { itemsLink, queueLink } from './links.ts';

const WAITING = ['pending', 'retry_ready'];

export const unique = (...lists: (readonly string[] | undefined)[]): string[] => [
  ...new Set(lists.flatMap((list) => list ?? [])),
];

/** A queue exists once it has had an item, or has a pool. */
export function describeQueue({ queues, pools }: Facts, name: string) {
  const { pending = 0, checkedOut = 0, dead = 0 } = queues.get(name) ?? {};
  return { name, exists: queues.has(name) || pools.has(name), pending, checkedOut, dead, link: queueLink(name) };
}

/** A pool has its queue's name. */
export function describePool({ pools }: Facts, name: string) {
  const { status = 'missing', layer = null, concurrency = null } = pools.get(name) ?? {};
  return { name, status, layer, concurrency, link: queueLink(name) };
}

/** The waiting items that came through no queue, and those beyond what their queue still holds: a lower bound. */
function countLedgerOnly(facts: Facts, waiting: readonly Total[]): number {
  const byQueue = countBy(
    'queue',
    waiting.map(({ queue, count }) => ({ queue: queue ?? '', count })),
  );
  return Object.entries(byQueue).reduce((all, [name, count]) => {
    const { pending, checkedOut } = describeQueue(facts, name);
    return all + Math.max(0, count - pending - checkedOut);
  }, 0);
}

export function countItems(
  facts: Facts,
  evidence: Evidence,
  stages: readonly string[],
  states: readonly string[] = [],
) {
  const totals = evidence.totals.filter(
    ({ stage, state }) => stages.includes(stage) && (states.length === 0 || states.includes(state)),
  );
  const waiting = totals.filter(({ state }) => WAITING.includes(state));
  return {
    total: sum(totals),
    states: countBy('state', totals),
    waiting: sum(waiting),
    // The engine itself takes a run's items further.
    ledgerOnly: evidence.source === 'run' ? 0 : countLedgerOnly(facts, waiting),
  };
}

export interface Slice {
  readonly id: string;
  readonly title?: string;
  readonly stages: readonly string[];
  readonly queues: readonly string[];
  readonly states?: readonly string[];
}

/** A phase or a focus area. `queued` comes from the queues alone, and `ledger` from the ledger alone. */
export function describeSlice(
  facts: Facts,
  evidence: Evidence,
  { id, title = id, stages, queues, states = [] }: Slice,
) {
  const held = unique(queues).map((name) => describeQueue(facts, name));
  const add = (count: 'pending' | 'checkedOut' | 'dead'): number => held.reduce((all, queue) => all + queue[count], 0);
  const linksAt = (stage: string) =>
    (states.length > 0 ? states : [undefined]).map((state) => itemsLink(evidence, { stage, state }));
  return {
    ...{ id, title, stages, queues },
    ledger: countItems(facts, evidence, stages, states),
    queued: { pending: add('pending'), checkedOut: add('checkedOut'), dead: add('dead') },
    links: [...held.map(({ link }) => link), ...stages.flatMap(linksAt)],
  };
}

type Handoff = System['pipelines'][number]['handoffs'][number];

/** Work crosses a handoff as one item that changes its stage, or as a new item that starts downstream. */
export function describeHandoff(facts: Facts, evidence: Evidence, { from, to, viaQueue }: Handoff) {
  const totals = evidence.totals.map((total) => ({ ...total, visited: total.trail.split('\n') }));
  const finished = sum(totals.filter(({ stage, state }) => stage === from && state === 'completed'));
  const movedOn = sum(totals.filter(({ stage, visited }) => stage !== from && visited.includes(from)));
  const reached = totals.filter(({ visited }) => visited.includes(to));
  const madeThere = sum(reached.filter(({ visited }) => !visited.includes(from)));
  return {
    ...{ from, to },
    upstream: { ...countItems(facts, evidence, [from]), left: finished + movedOn },
    downstream: { ...countItems(facts, evidence, [to]), reached: sum(reached) },
    stuck: Math.max(0, finished - madeThere - (evidence.finishing.get(from) ?? 0)),
    queue: viaQueue === undefined ? null : describeQueue(facts, viaQueue),
    links: [itemsLink(evidence, { stage: from, state: 'completed' }), itemsLink(evidence, { stage: to })],
  };
}
