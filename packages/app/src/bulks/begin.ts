import type { BulkBegun, BulkView } from '@stepwell/contract';
import type { Definition, Scope } from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { sha256 } from '../decisions/decide.ts';
import { Conflict, Problem } from '../errors.ts';
import { checkCount, keepCount } from './counts.ts';

export const SAMPLE = 5;
const MAX_RUNS = 1_000_000;

/** What a bulk action keeps of its request, beside the operation's own fields. */
export interface Stored {
  readonly rate: number;
  readonly concurrency?: number;
  readonly scope?: Scope;
}

export interface Proposal {
  readonly action: store.BulkRow['action'];
  readonly request: Stored & {
    readonly confirm?: boolean;
    readonly keep?: boolean;
    readonly counted?: string;
    readonly filter?: object;
  };
  /** A Definition or, for an upgrade, those of all its workflows. */
  readonly definition?: object;
  /** The runs that it is for. A backfill has none. */
  readonly runs?: store.RunFilter;
  /** The versions that it would move runs to, or start them with. */
  readonly targets?: readonly Definition[];
  /** What it would do. No tick after `now` is taken. */
  look(now: Date): Promise<Omit<BulkBegun, 'bulk'>>;
  /** Stores its entries, and gives how many. */
  enter(db: store.Db, id: string): Promise<number>;
}

export function toBulkView(row: store.BulkSummary): BulkView {
  const { id, action, status, actor: by, stopped_by: stoppedBy, workflows, total, reached } = row;
  const { scope: _, ...request } = JSON.parse(row.request);
  return {
    ...{ id, action, status, by, stoppedBy, request, workflows, total, reached },
    ...{ createdAt: row.created_at.toISOString(), finishedAt: row.finished_at?.toISOString() ?? null },
  };
}

/** Undoes a bulk action whose runs have all gone since they were counted. */
const NOTHING = new Error();

/** Counts and, once that is confirmed, stores the bulk action with all its entries. One kept count, or else one idempotency key, begins one. */
export async function begin(context: Context, proposal: Proposal): Promise<BulkBegun> {
  const { action, request, definition, enter } = proposal;
  const { engine, asker, scope, reply } = context;
  const { confirm, keep: isKept, counted, ...asked } = request;
  const look = async (): Promise<Omit<BulkBegun, 'bulk'>> => {
    const now = await (counted === undefined ? store.readClock(engine.db) : checkCount(context, proposal, counted));
    const found = await proposal.look(now);
    return isKept && !confirm && found.count > 0 ? keepCount(context, proposal, found, now) : found;
  };
  if (!confirm) return { ...(await look()), bulk: null };
  const id = `${action}-${sha256(JSON.stringify([asker.actor, counted ?? asker.id])).slice(0, 16)}`;
  const fingerprint = sha256(
    JSON.stringify([asked, action === 'replay' && (definition as Definition | undefined)?.source]),
  );
  const isKnown = (await store.findBulk(engine.db, id)) !== undefined;
  // The runs of a kept count have been looked at, and doing so again would take twice as long as entering them.
  const isLookedAt = !isKnown && counted !== undefined && proposal.runs !== undefined;
  if (isLookedAt) await checkCount(context, proposal, counted);
  const found = isKnown || isLookedAt ? { count: 0, sample: [], notes: [] } : await look();

  const keep = async (db: store.Db): Promise<void> => {
    const { actor } = asker;
    const json = {
      request: JSON.stringify({ ...asked, scope }),
      definition: definition ? JSON.stringify(definition) : null,
    };
    if (!(await store.addBulk(db, { id, action, actor, fingerprint, ...json }))) return;
    const count = await enter(db, id);
    if (count === 0) throw NOTHING;
    const [workflow, another] = ((await store.findBulk(db, id)) as store.BulkSummary).workflows;
    const entry = { actor, action: action === 'backfill' ? action : (`bulk ${action}` as const), subject: id };
    // The entry is kept for good, and an attribute's value is a run's data.
    const filter = asked.filter && { ...asked.filter, where: undefined };
    const details = { count, ...asked, filter };
    await store.recordAudit(db, { ...entry, workflow: another ? undefined : workflow, details });
    reply.status = 201;
  };
  if (isLookedAt || found.count > 0)
    await engine.db
      .transaction()
      .execute(keep)
      .catch((error) => {
        if (error !== NOTHING) throw error;
      });
  const bulk = await store.findBulk(engine.db, id);
  if (bulk && bulk.fingerprint !== fingerprint)
    throw new Conflict(
      `This ${counted === undefined ? 'Idempotency-Key' : 'count'} is that of ${id}, which was asked for with other content.`,
    );
  return { ...found, count: bulk?.total ?? 0, bulk: bulk ? toBulkView(bulk) : null };
}

/** The parts of a proposal for the runs that a filter chooses. */
export function choosingRuns({ engine }: Context, filter: store.RunFilter): Pick<Proposal, 'runs' | 'look' | 'enter'> {
  const checked = (count: number): number => {
    if (count <= MAX_RUNS) return count;
    throw new Problem('too_large', `A bulk action takes at most ${formatCount(MAX_RUNS)} runs: narrow the filter.`);
  };
  return {
    runs: filter,
    look: async () => ({
      count: checked(await store.countRuns(engine.db, filter, MAX_RUNS + 1)),
      sample: (await store.listRuns(engine.db, filter, SAMPLE)).map(({ id }) => id),
      notes: [],
    }),
    enter: async (db, id) => checked(await store.enterRuns(db, id, filter, MAX_RUNS + 1)),
  };
}
