// A run's id is never used twice, so the id that a signal starts a run under names a line of them: cart-7, cart-7~2, …
import { messageOf, signalOutcome } from '@stepwell/actions';
import { decode, encode, fromPlain, type Limits, toPlain, type ValueMap } from '@stepwell/expressions';
import type { Failure } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import { Admission } from '../admission/admission.ts';
import { draftRun, type PreparedRun, type RunRequest } from '../admission/new-run.ts';
import type { DecisionContext } from '../checkpoint/inputs.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { whyStopped } from './gatherings.ts';

/** How a signal starts a run, if it comes to that. */
export type LineStart = Pick<
  RunRequest,
  'inputs' | 'ref' | 'debug' | 'traceparent' | 'lineage' | 'startedBy' | 'attributes'
>;

/** A cooldown or a bucket has refused a line's next run, and nothing was stored. */
export class StartRefused extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

const RETRY_MS = 10_000;

/** Throws an InputError or a ValueError if no run could start in this way. */
export function checkStart(definition: Definition, start: LineStart, limits: Limits): void {
  draftRun({ ...start, definition: toDefinitionRow(definition).hash, program: definition.program }, limits);
}

export function encodeStart({ inputs, attributes = new Map(), ...options }: LineStart): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return encode(new Map(Object.entries({ inputs, attributes, options: fromPlain(Object.fromEntries(given)) })));
}

function decodeStart(json: string): LineStart {
  const start = decode(json) as ValueMap;
  const [inputs, attributes] = [start.get('inputs') as ValueMap, start.get('attributes') as ValueMap];
  return { ...(toPlain(start.get('options') ?? null) as object), inputs, attributes };
}

type Add = (db: store.Db, admission: Admission, id: string) => Promise<PreparedRun | undefined>;

/**
 * Gives `add` a transaction, and the id for the run after `latest`, which takes no more signals. Returns that id, or undefined if nothing was added,
 * as when the line is no longer as the caller saw it.
 */
export async function extendLine(
  engine: Engine,
  line: string,
  latest: store.LineRun | undefined,
  add: Add,
): Promise<string | undefined> {
  const extend = async (db: store.Db) => {
    await store.lockLine(db, line);
    const current = await store.findLatestInLine(db, line);
    const isAsSeen =
      current?.run === latest?.run && Number(current?.finished_at ?? 0) === Number(latest?.finished_at ?? 0);
    if (!isAsSeen || (current && store.takesSignals(current))) return undefined;
    if (current) await store.joinLine(db, current);
    for (let number = (current?.number ?? 0) + 1; ; number += 1) {
      const id = number === 1 ? line : `${line}~${number}`;
      const { now, known } = await store.lockRunIds(db, [id]);
      // Someone has just started the line's first run without a signal.
      if (known.has(line)) return undefined;
      if (known.has(id)) continue;
      const admission = new Admission(engine, now);
      const added = await add(db, admission, id);
      if (!added) return undefined;
      if (added.refusal?.retryAfterMs !== undefined) throw new StartRefused(added.refusal);
      await store.joinLine(db, { run: added.run.key, line, number });
      return { id, refusal: added.refusal, deliveries: await admission.finish(db) };
    }
  };
  try {
    const added = await engine.db.transaction().execute(extend);
    if (added?.refusal) engine.log('warn', `The signalled run ${added.id} is rejected: ${added.refusal.message}`);
    if (added) await engine.broker.add(added.deliveries);
    return added?.id;
  } catch (error) {
    if (store.isTakenRunId(error)) return undefined;
    throw error;
  }
}

/** One signal goes in each checkpoint, because the run may be waiting for it, and what it does then may end other waits. */
async function handToUnfinished(
  { db, row, active, lockTasks }: DecisionContext,
  from: string,
  limits: Limits,
): Promise<void> {
  if (!active || row.is_cancelling) return;
  const name = from === row.key ? undefined : await store.moveFirstSignal(db, from, row.key);
  if (name === undefined) return void (await store.claimHandOver(db, from));
  const [task] = await lockTasks(await store.listWaits(db, row.key, 'signal', name));
  const payload = task && (await store.takeSignal(db, row.key, name));
  if (task && payload) active.settle(task, signalOutcome(active.program, name, payload, limits));
}

/** Gives the signals that a run has ended without reading to its line's unfinished run, or starts the next one with them. */
export async function handOver(engine: Engine, from: store.LineRun): Promise<void> {
  const latest = await store.findLatestInLine(engine.db, from.line);
  if (latest && store.takesSignals(latest)) {
    const apply = (context: DecisionContext) => handToUnfinished(context, from.run, engine.limits);
    return engine.checkpointer.recordOnce({ kind: 'decision', run: latest.run, root: latest.root, apply });
  }
  await extendLine(engine, from.line, latest, async (db, admission, id) => {
    if (!(await store.claimHandOver(db, from.run))) return undefined;
    const key = uuid();
    await store.moveSignals(db, from.run, key);
    const json = await store.takeFirstStart(db, key);
    if (json === undefined) return undefined;
    const { inputs, ...options } = decodeStart(json);
    const published = await store.findWorkflow(db, from.workflow);
    const definition = published ?? from.definition;
    const { program } = await engine.definitions.get(db, definition);
    const message = await whyStopped(db, from.workflow, published ? program : undefined);
    const refusal = message ? { code: 'not_callable', message } : undefined;
    return admission.addOrReject(db, { ...options, key, id, definition, program }, () => inputs, refusal);
  });
}

/** A hand-over that a rate limit refuses waits until the limit allows it. One that fails holds up no other. */
export async function handOverAll(engine: Engine, due: readonly store.LineRun[]): Promise<void> {
  for (const from of due) {
    await handOver(engine, from).catch((error) => {
      if (error instanceof StartRefused)
        return store.putOffHandOver(engine.db, from.run, error.failure.retryAfterMs ?? 0);
      if (error instanceof store.DatabaseUnavailable) throw error;
      engine.log('warn', `The unread signals of run ${from.id} could not be handed on yet: ${messageOf(error)}`);
      return store.putOffHandOver(engine.db, from.run, RETRY_MS);
    });
  }
}
