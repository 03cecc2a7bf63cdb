import { type Definition, type Engine, type Operating, toDefinitionRow } from '@stepwell/engine';
import { decode } from '@stepwell/expressions';
import { describeFailure, Refusal, type Replay } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Asker } from './actors.ts';
import { decide } from './decide.ts';
import { restartRejected } from './restart.ts';

export interface ReplayRequest {
  /** Chooses items. Without it, all that failed is replayed. */
  readonly filter?: Omit<store.ItemFilter, 'state'>;
  /** A corrected version of the workflow. */
  readonly definition?: Definition;
  readonly rewind?: string;
  readonly isInPlace?: boolean;
  /** How long ago it was asked for. The same replay that was under way at any time since counts as this one. */
  readonly ageMs?: number;
}

export async function checkReplayable(
  engine: Engine,
  run: store.RunSummary,
  corrected: Definition | undefined,
): Promise<Definition> {
  const original = await engine.definitions.get(engine.db, run.definition);
  const { program } = corrected ?? original;
  if (!original.program.isReplayAllowed || !program.isReplayAllowed)
    throw new Refusal(`${run.workflow} has "replay: never".`);
  if (program.name !== run.workflow && corrected?.source.match(/^["']?name["']?\s*:/m)) {
    throw new Refusal(`That file is the workflow "${program.name}", and the run is of "${run.workflow}".`);
  }
  // A corrected copy under another file name is still this workflow.
  return corrected ? { ...corrected, program: { ...program, name: run.workflow } } : original;
}

/** Reopens an ended run at what failed, or starts one that was rejected. */
export async function replayRun(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  request: ReplayRequest,
): Promise<void> {
  const { rewind, isInPlace = false, ageMs = 0 } = request;
  const filter = Object.values(request.filter ?? {}).some((part) => part !== undefined) ? request.filter : undefined;
  const definition = await checkReplayable(engine, run, request.definition);
  const stored = request.definition && toDefinitionRow(definition);
  const details = {
    filter,
    rewind,
    inPlace: isInPlace || undefined,
    with: stored && `${definition.file} ${stored.hash.slice(0, 12)}`,
  };
  let deliveries: store.Delivery[] = [];
  const reopen = async (operating: Operating): Promise<void> => {
    const { db, row } = operating;
    if (!row.finished_at) throw new Refusal(`Run ${row.id} has not ended, and can be replayed only once it has.`);
    if (stored) await store.saveDefinition(db, stored);
    if (row.status === 'rejected') {
      if (filter || rewind)
        throw new Refusal(`Run ${row.id} was rejected, so it has no items or steps to choose from.`);
      const version = { definition: stored?.hash ?? run.definition, program: definition.program };
      deliveries = await restartRejected(engine, operating, run, version);
      return;
    }
    const active = await operating.reopen(stored?.hash);
    const defaults = definition.program.inputs.flatMap(({ name, defaultJson }) =>
      defaultJson ? [[name, decode(defaultJson)] as const] : [],
    );
    active.feed({
      kind: 'replay',
      ...(await choose(db, run.key, filter)),
      rewind,
      isInPlace,
      defaults: new Map(defaults),
    });
  };

  const SAME_REPLAY = new Refusal();
  try {
    await decide(engine, run, asker, 'replay', details, async (operating) => {
      const { db, row, now } = operating;
      const [, last] = await store.listDecisions(db, run.key, 2, 'replay');
      const overlaps = !row.finished_at || row.finished_at.getTime() > now.getTime() - ageMs;
      const isCancelled = row.is_cancelling || row.status === 'cancelled';
      if (overlaps && !isCancelled && last?.details === JSON.stringify(details)) throw SAME_REPLAY;
      await reopen(operating);
    });
  } catch (error) {
    if (error !== SAME_REPLAY) throw error;
  }
  await engine.queue.add(deliveries);
}

/** The chosen items, with the branches that they are inside of and those inside them, and what was cancelled beside them. */
async function choose(
  db: store.Db,
  run: string,
  filter: ReplayRequest['filter'],
): Promise<Pick<Replay, 'items' | 'stillDead' | 'isFiltered'>> {
  const parked = await store.listParked(db, run, {});
  const byId = new Map(parked.map((item) => [item.id, item]));
  const lineage = (item: store.ItemSummary | undefined): store.ItemSummary[] =>
    item ? [item, ...lineage(byId.get(item.parent ?? -1))] : [];
  const matching = filter ? (await store.listParked(db, run, filter)).filter(({ is_item }) => is_item) : parked;
  const absent = filter?.keys?.find((key) => !matching.some((item) => item.key === key));
  if (absent !== undefined) throw new Refusal(`No failed or cancelled item of this run has the key "${absent}".`);
  if (filter && matching.length === 0) throw new Refusal('No failed or cancelled item of this run matches that.');

  const asked = new Set(matching.map(({ id }) => id));
  const onTheWay = new Set(matching.flatMap(lineage).map(({ id }) => id));
  const forks = new Set(matching.flatMap(lineage).map(({ fork }) => fork));
  const isChosen = (item: store.ItemSummary): boolean =>
    onTheWay.has(item.id) ||
    lineage(item).some(
      ({ id, fork, state }) => asked.has(id) || (state === 'cancelled' && forks.has(fork) && !onTheWay.has(id)),
    );

  const chosen = parked.filter(isChosen);
  const stillDead = new Map<number, { count: number; first: string }>();
  for (const item of parked.filter((one) => one.state === 'dead' && !isChosen(one))) {
    const { count = 0, first = describeFailure(item.key, JSON.parse(item.error ?? '{"message":""}')) } =
      stillDead.get(item.fork) ?? {};
    stillDead.set(item.fork, { count: count + 1, first });
  }
  const states = await store.readParked(
    db,
    run,
    chosen.map(({ id }) => id),
  );
  const items = chosen.map(({ id, fork, path, state }) => ({
    fork,
    path,
    isDead: state === 'dead',
    parkedJson: states.get(id) ?? '',
  }));
  return { items, stillDead, isFiltered: filter !== undefined };
}
