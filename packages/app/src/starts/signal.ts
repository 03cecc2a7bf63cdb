// A signal that starts its run if there is none.
import {
  checkStart,
  type Definition,
  encodeStart,
  extendLine,
  handOver,
  isRunId,
  type LineStart,
  StartRefused,
  toDefinitionRow,
} from '@stepwell/engine';
import { decode } from '@stepwell/expressions';
import { conformSignal, InputError } from '@stepwell/language';
import * as store from '@stepwell/store';
import { requireWorkflow } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { checkSignal, RunEnded, sendSignal, signalDecision } from '../decisions/decide.ts';
import { Conflict, Problem } from '../errors.ts';
import { sourceOf } from './start.ts';

/** It leaves room for a run's number. */
const MAX_LINE_LENGTH = 189;

interface StartingSignal extends Omit<LineStart, 'traceparent' | 'lineage' | 'startedBy'> {
  readonly id: string;
  readonly name: string;
  readonly payloadJson: string;
  /** A repeat need not have the same payload. */
  readonly mayDiffer?: boolean;
  /** Why it may reach only a run that is unfinished. */
  readonly whyNoStart?: string;
}

interface Signalled {
  readonly id: string;
  readonly isNew: boolean;
}

/** Gives the signal to the line's unfinished run, or stores it together with the next run. */
export async function signalOrStart(
  context: Context,
  definition: Definition,
  { id, name, payloadJson, mayDiffer, whyNoStart, ...given }: StartingSignal,
): Promise<Signalled> {
  const { engine, asker } = context;
  const { program } = definition;
  requireWorkflow(context.scope, program.name);
  if (!isRunId(id) || id.length > MAX_LINE_LENGTH)
    throw new InputError(`the id is 1 to ${MAX_LINE_LENGTH} printable characters, and not "." or ".."`);
  checkSignal(name, payloadJson, engine.limits);
  // The caller cannot know whether a run will be started, so the answer to wrong inputs does not depend on that.
  checkStart(definition, given, engine.limits);
  const start: LineStart = { ...given, ...sourceOf(context) };
  const decision = signalDecision(asker, name, payloadJson);

  /** Undefined where the line has changed meanwhile. */
  const attempt = async (): Promise<Signalled | undefined> => {
    const latest = await store.findLatestInLine(engine.db, id);
    if (latest && latest.workflow !== program.name)
      throw new Conflict(`The id ${id} is that of a run of another workflow than ${program.name}.`);
    // The runs before the latest took no more signals when it was read, so this finds any repeat that one of them has taken.
    const first = latest && (await store.findSignalInLine(engine.db, latest, decision.id));
    if (first && !mayDiffer && first.fingerprint !== decision.fingerprint)
      throw new Conflict(
        `This Idempotency-Key is that of an earlier signal for run ${first.id}, which had other content.`,
      );
    if (first) return { id: first.id, isNew: false };

    if (latest && store.takesSignals(latest)) {
      const handOn = { place: latest, startJson: encodeStart(start) };
      await sendSignal(engine, { ...latest, key: latest.run }, asker, name, payloadJson, { mayDiffer, handOn });
      return { id: latest.id, isNew: false };
    }
    if (whyNoStart) throw new Problem('not_callable', `${whyNoStart}.`);
    conformSignal(program, name, decode(payloadJson), engine.limits);
    // The signals that came before this one go first.
    if (latest?.due_at) return handOver(engine, latest).then(() => undefined);
    const started = await extendLine(engine, latest?.line ?? id, latest, async (db, admission, next) => {
      const row = toDefinitionRow(definition);
      await store.saveDefinition(db, row);
      const added = await admission.add(db, { ...start, id: next, definition: row.hash, program });
      await admission.write(db);
      await store.recordDecision(db, { ...decision, run: added.run.key });
      await store.keepStartingSignal(db, added.run.key, name, payloadJson);
      return added;
    });
    return started === undefined ? undefined : { id: started, isNew: true };
  };

  for (;;) {
    const signalled = await attempt().catch(unlessEnded);
    if (signalled) return signalled;
  }
}

function unlessEnded(error: unknown): undefined {
  if (error instanceof RunEnded) return undefined;
  if (!(error instanceof StartRefused)) throw error;
  const retryAfterSeconds = Math.ceil((error.failure.retryAfterMs ?? 0) / 1000);
  throw new Problem('rate_limited', error.message, { retryAfterSeconds });
}
