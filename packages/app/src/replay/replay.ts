import type { Replayed, ReplayPlan } from '@stepwell/contract';
import { checkReplayable, type DecisionContext, type Definition, type Engine, toDefinitionRow } from '@stepwell/engine';
import { encode } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { RawJson, stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import { decide, sha256 } from '../decisions/decide.ts';
import { readLimited } from '../input.ts';
import { answerPause } from './paused.ts';
import { PlanBuilder } from './plan.ts';
import { hasGrown } from './plan-id.ts';
import { correctedFor, Planner } from './planner.ts';
import { checkReach, planWithin } from './reach.ts';
import { filterOf, type ReplayRequest } from './request.ts';
import { checkTickIsFree, restartRejected } from './restart.ts';

function checkRequest({ limits }: Engine, targets: readonly store.RunSummary[], { setJson }: ReplayRequest): void {
  const stranger = targets.find(({ root }) => root !== targets[0]?.root);
  if (stranger) throw new InputError(`run ${stranger.id} is of another family than run ${targets[0]?.id}`);
  if (setJson === undefined) return;
  const values = readLimited(setJson, 'the correction', limits);
  if (!(values instanceof Map) || values.size === 0)
    throw new InputError('a correction gives at least one variable a value');
}

/** The version of its workflow that a rejected run would start with. */
async function versionOfRejected(engine: Engine, db: store.Db, run: store.RunSummary, request: ReplayRequest) {
  if (filterOf(request) || request.rewind)
    throw new Refusal(`Run ${run.id} was rejected, so it has no items or steps to choose from.`);
  const { program: original } = await engine.definitions.get(db, run.definition);
  const corrected = request.definition && correctedFor(original, request.definition);
  const program = corrected?.program ?? original;
  checkReplayable({ row: run, original, program });
  const plan = new PlanBuilder().addFresh(run, program).build();
  return { definition: corrected ? toDefinitionRow(corrected).hash : run.definition, program, plan };
}

/** What the replay would do. It changes nothing, and throws the Refusal that the replay would, but for its plan's obstacle. */
export async function planReplay(
  engine: Engine,
  targets: readonly store.RunSummary[],
  asker: Asker,
  request: ReplayRequest,
): Promise<ReplayPlan> {
  checkRequest(engine, targets, request);
  await checkReach(engine.db, targets, request.scope);
  const [run] = targets as [store.RunSummary];
  return store.inSnapshot(engine.db, async (db) => {
    if (run.status === 'rejected' && targets.length === 1) {
      const { program, plan } = await versionOfRejected(engine, db, run, request);
      await checkTickIsFree(db, run, program);
      return plan;
    }
    await store.allowLongWork(db, []);
    const reading = { db, definitions: engine.definitions, limits: engine.limits };
    return planWithin((await new Planner(reading, request, asker.actor).plan(targets)).plan, request.scope);
  });
}

/** Undoes the record of a decision that has turned out to need no work. */
const NO_WORK = new Refusal();

/** Reopens ended runs of one family at what failed, or starts one that was rejected. */
export async function replayRuns(
  engine: Engine,
  targets: readonly store.RunSummary[],
  asker: Asker,
  request: ReplayRequest,
): Promise<Replayed> {
  checkRequest(engine, targets, request);
  await checkReach(engine.db, targets, request.scope);
  const [run] = targets as [store.RunSummary];
  const { rewind, isInPlace, mode, definition, setJson, ageMs = 0 } = request;
  const details = {
    filter: filterOf(request),
    rewind,
    inPlace: isInPlace || undefined,
    mode,
    with: definition && `${definition.file} ${toDefinitionRow(definition).hash.slice(0, 12)}`,
  };
  const asked = JSON.stringify([details, setJson, targets.map(({ id }) => id)]);
  const fingerprint = sha256(asked);
  let deliveries: store.Delivery[] = [];
  let replayed: Replayed | undefined;

  const work = async (context: DecisionContext, actor: string, decision: store.NewDecision): Promise<void> => {
    const { db } = context;
    if (await answerPause(context, request)) {
      const top = (await lineOf(db, run.key)).find(({ finished_at }) => !finished_at) as store.OpenRun;
      replayed = { reopened: [{ id: top.id, cursor: top.last_entry }], plan: null };
      return;
    }
    if (await isUnderWay(context, run, decision, ageMs)) throw NO_WORK;
    if (definition) await saveCorrected(engine, db, targets, definition);
    if (context.row.status === 'rejected' && targets.length === 1) {
      const { plan, ...version } = await versionOfRejected(engine, db, run, request);
      await request.alongside?.(db, new Map());
      deliveries = await restartRejected(engine, context, run, version);
      replayed = { reopened: [{ id: run.id, cursor: run.last_entry }], plan };
      return;
    }

    await context.allowLongWork();
    const reading = { db, definitions: engine.definitions, limits: engine.limits };
    const current = await store.readRunSummaries(
      db,
      targets.map(({ key }) => key),
    );
    const { plan, tops, leftOut, changed } = await new Planner(reading, request, actor).plan(current);
    if (plan.obstacle) throw new Refusal(plan.obstacle);
    if (request.plan !== undefined && hasGrown(plan.id, request.plan))
      throw new Refusal('This replay would now run more than its plan said. Look at the new plan with --dry-run.');
    replayed = {
      reopened: tops.map(({ run: { row } }) => ({ id: row.id, cursor: row.last_entry })),
      plan: planWithin(plan, request.scope),
    };

    if (tops.length === 0) throw NO_WORK;
    await request.alongside?.(db, leftOut);
    if (changed)
      await store.setDecisionDetails(
        db,
        run.key,
        decision.id,
        stringifyExact({ ...details, set: new RawJson(encode(changed)) }),
      );
    for (const { run: top, draft, order, awaited } of tops) {
      const child =
        awaited.length > 0 ? { child: awaited[0]?.id, children: awaited.length > 1 ? awaited.length : undefined } : {};
      await store.recordDecision(db, {
        ...decision,
        run: top.row.key,
        details: JSON.stringify({ ...details, ...child }),
      });
      for (const { key } of awaited) await store.recordDecision(db, { ...decision, run: key });
      await context.replay(top, draft, order);
      await store.noteAwaited(
        db,
        awaited.map(({ key }) => key),
        top.row.key,
      );
    }
  };
  try {
    await decide(engine, run, asker, 'replay', details, work, {
      fingerprint,
      isConflictRefused: setJson !== undefined,
    });
  } catch (error) {
    if (error !== NO_WORK) throw error;
  }
  await engine.broker.add(deliveries);
  return replayed ?? { reopened: [{ id: await topOfRepeat(engine.db, run, fingerprint), cursor: null }], plan: null };
}

/** Stores the corrected file as each of the runs would have it. */
async function saveCorrected(engine: Engine, db: store.Db, runs: readonly store.RunSummary[], corrected: Definition) {
  for (const hash of new Set(runs.map(({ definition }) => definition))) {
    const { program } = await engine.definitions.get(db, hash);
    await store.saveDefinition(db, toDefinitionRow(correctedFor(program, corrected)));
  }
}

/** The run and those above it, the highest first. */
async function lineOf(db: store.Db, key: string | null): Promise<store.OpenRun[]> {
  const [row] = key === null ? [] : await store.readOpenRuns(db, [key]);
  return row ? [...(await lineOf(db, row.parent)), row] : [];
}

/** Whether the last replay of the run, or of one above it, is this same one and was under way in the last `ageMs`. */
async function isUnderWay(
  { db, now }: DecisionContext,
  run: store.RunSummary,
  decision: store.NewDecision,
  ageMs: number,
) {
  for (const row of await lineOf(db, run.key)) {
    const last = (await store.listDecisions(db, row.key, 2, 'replay')).find(({ id }) => id !== decision.id);
    const overlaps = !row.finished_at || row.finished_at.getTime() > now.getTime() - ageMs;
    const isCancelled = row.is_cancelling || row.status === 'cancelled';
    if (overlaps && !isCancelled && last?.fingerprint === decision.fingerprint) return true;
  }
  return false;
}

async function topOfRepeat(db: store.Db, run: store.RunSummary, fingerprint: string): Promise<string> {
  for (const { key, id } of await lineOf(db, run.key)) {
    const [last] = await store.listDecisions(db, key, 1, 'replay');
    if (last?.fingerprint === fingerprint) return id;
  }
  return run.id;
}
