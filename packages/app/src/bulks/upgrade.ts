// Moves the runs that a filter chooses to the versions that were current when it was confirmed.
import type { Parsed } from '@stepwell/contract';
import type { Definition } from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { RunEnded } from '../decisions/decide.ts';
import { readCounted } from '../runs/filter.ts';
import { findVersions, type Version } from '../versions/current.ts';
import { upgradeRun } from '../versions/upgrade.ts';
import { choosingRuns, type Proposal } from './begin.ts';
import { type Round, RoundOver, settleWithWork } from './round.ts';
import { stillChosen } from './runs.ts';

type Request = Parsed<'bulks.upgrade'>;

interface Moves {
  /** The hashes that the chosen runs had. One that has another by its turn may have a later one, and must not go back. */
  readonly from: readonly string[];
  readonly to: readonly Definition[];
}

function leftOut(versions: readonly Version[], why: string): string[] {
  const count = versions.reduce((sum, { unfinished }) => sum + unfinished, 0);
  return count > 0 ? [`Runs ${why} are left out: ${formatCount(count)}.`] : [];
}

export async function proposeUpgrade(context: Context, request: Request): Promise<Proposal> {
  const filter = await readCounted(context, request);
  const versions = await findVersions(context, filter);
  const old = versions.filter(({ current, isCurrent }) => current && !isCurrent);
  const lacking = versions.filter(({ current }) => !current);
  const moves: Moves = {
    from: old.map(({ definition }) => definition),
    to: [...new Set(old.flatMap(({ current }) => current ?? []))],
  };
  const notes = [
    ...leftOut(
      versions.filter(({ isCurrent }) => isCurrent),
      'that have the current version',
    ),
    ...leftOut(lacking, `without a current file (${[...new Set(lacking.map(({ workflow }) => workflow))].join(', ')})`),
  ];
  const chosen = choosingRuns(context, { ...filter, isUnfinished: true, definitions: moves.from });
  return {
    action: 'upgrade',
    request,
    definition: moves,
    targets: moves.to,
    ...chosen,
    look: async (now) => ({ ...(await chosen.look(now)), notes }),
  };
}

/** Each run has its own version, so the refusal of one leaves the rest of its family to be moved. */
export async function upgradeFamily(
  { engine, asker, request, definition: moves }: Round<Request, Moves>,
  entries: readonly store.BulkEntry[],
): Promise<void> {
  const { db } = engine;
  const objection = ({ finished_at, status, definition }: store.RunSummary): string | undefined =>
    finished_at
      ? `It is ${status} by now.`
      : moves?.from.includes(definition)
        ? undefined
        : 'It has another version by now.';
  for (const { entry, run } of await stillChosen(db, entries, request.filter.status, objection)) {
    const definition = moves?.to.find(({ program }) => program.name === run.workflow) as Definition;
    try {
      await upgradeRun(engine, run, asker, {
        definition,
        alongside: (locked, { notes }) =>
          settleWithWork(locked, [entry], { outcome: 'done', message: notes.join(' ') || undefined }),
      });
      await store.settleEntries(db, [entry], { outcome: 'skipped', message: 'It has this version by now.' });
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof RoundOver) throw error;
      await store.settleEntries(db, [entry], {
        outcome: error instanceof RunEnded ? 'skipped' : 'refused',
        message: error.message,
      });
    }
  }
}
