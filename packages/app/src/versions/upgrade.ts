import { setTimeout as sleep } from 'node:timers/promises';
import type { UpgradeView } from '@stepwell/contract';
import { type DecisionContext, type Definition, type Engine, toDefinitionRow } from '@stepwell/engine';
import { Busy, Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import { decide, RunEnded } from '../decisions/decide.ts';
import { correctedFor } from '../replay/planner.ts';
import { versionOf } from '../runs/views.ts';

/** The pauses after which a run with a step under way is tried again. Most steps have ended by then. */
const PAUSES_MS = [25, 75, 200, 500];

export interface UpgradeRequest {
  readonly definition: Definition;
  /** The version that the caller was shown. */
  readonly to?: string;
  readonly isDryRun?: boolean;
  /** Done in the transaction that moves the run. */
  alongside?(db: store.Db, upgraded: UpgradeView): Promise<void>;
}

/** Undoes a dry run, and the record of an upgrade that had nothing to do. */
const UNDO = new Refusal();

export const noCurrentFile = (workflow: string): Refusal =>
  new Refusal(`The workspace has no current file of ${workflow}: it is not in the workflows folder, or has faults.`);

async function upgradeOnce(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  request: UpgradeRequest,
): Promise<UpgradeView> {
  const definition = correctedFor(
    (await engine.definitions.get(engine.db, run.definition)).program,
    request.definition,
  );
  const { hash, build } = toDefinitionRow(definition);
  const to = versionOf(hash);
  if (request.to !== undefined && request.to !== to)
    throw new Refusal(`The upgrade would now move it to version ${to}, not to ${request.to}.`);
  let answer: UpgradeView | undefined;
  const work = async (context: DecisionContext, _actor: string, { id }: store.NewDecision): Promise<void> => {
    const { db, row, active } = context;
    if (!active) throw new RunEnded(`It has ended: it is ${row.status}. A replay takes another file with --with.`);
    const from = versionOf(row.definition);
    answer = { run: run.id, from, to, build, notes: [] };
    if (row.definition === hash) throw UNDO;
    await store.setDecisionDetails(db, run.key, id, JSON.stringify({ from, to }));
    await store.describeDecision(db, { from, to });
    answer = { ...answer, notes: await context.upgrade(active, definition) };
    if (request.isDryRun) throw UNDO;
    await request.alongside?.(db, answer);
  };
  try {
    await decide(engine, run, asker, 'upgrade', { to, dryRun: request.isDryRun }, work);
  } catch (error) {
    if (error !== UNDO) throw error;
  }
  if (answer) return answer;
  // This request has moved it before, and its answer was lost.
  const [last] = await store.listDecisions(engine.db, run.key, 1, 'upgrade');
  return { run: run.id, from: JSON.parse(last?.details ?? '{}').from ?? to, to, build, notes: [] };
}

/** A dry run is the same checkpoint, undone. So it meets every check that the upgrade would. */
export async function upgradeRun(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  request: UpgradeRequest,
): Promise<UpgradeView> {
  for (let tries = 0; ; tries += 1) {
    try {
      return await upgradeOnce(engine, run, asker, request);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      if (tries === PAUSES_MS.length)
        throw new Refusal(
          `${error.message} Try again once that has ended; "stepwell pause" keeps the next step from starting.`,
        );
      await sleep(PAUSES_MS[tries]);
    }
  }
}
