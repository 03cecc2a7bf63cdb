// What a fork would otherwise leave behind or get round.
import { type Reading, readEnded } from '@stepwell/engine';
import { CHILD_ACTION, callsOf, type Path } from '@stepwell/language';
import { pastChildrenOf, Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { type Approval, concerns, listApprovals, withOwnLast } from './approvals.ts';

async function findChildWithDead(db: store.Db, run: string, children: readonly { key: number; path: Path }[]) {
  const paths = new Map(children.map(({ key, path }) => [key, path]));
  for (const { key, call_key } of await store.findChildren(db, run, { keys: [...paths.keys()] })) {
    const [own] = await store.listFanOutsWithDead(db, key);
    if (own !== undefined || (await store.countDeadInFamily(db, key)).inChildren > 0) return paths.get(call_key);
  }
  return undefined;
}

/** Neither the fork nor the run that it takes over could replay these items, or carry them on. */
export async function checkNothingStranded(
  reading: Reading,
  run: store.RunSummary,
  from: Path,
  isSkipped: (path: Path) => boolean,
) {
  const { db } = reading;
  if (run.taken_over_by !== null) return;
  const [row] = (await store.readOpenRuns(db, [run.key])) as [store.OpenRun];
  const state = row.finished_at ? (await readEnded(reading, row)).state : undefined;
  const children = (state ? pastChildrenOf(state) : []).filter(({ path, isCaught }) => !isCaught && isSkipped(path));
  const dead =
    (await store.listFanOutsWithDead(db, run.key)).find(isSkipped) ?? (await findChildWithDead(db, run.key, children));
  const lost = `which a new run from "${from}" would leave behind for good`;
  if (dead !== undefined)
    throw new Refusal(
      `Run ${run.id} has dead items at "${dead}", ${lost}. Replay them or give them up first, or start at that step.`,
    );
  const mended = state?.header.unseen?.find(({ step, items }) => items > 0 && isSkipped(step))?.step;
  const unseen = mended ?? children.find(({ isUnseen }) => isUnseen)?.path;
  if (unseen !== undefined)
    throw new Refusal(
      `Run ${run.id} has mended items at "${unseen}", ${lost}. Carry them on with --onward first, or start at that step.`,
    );
}

/** A child may have been started on an approval in a run above it. */
export async function listApprovalsAbove(reading: Reading, child: store.RunSummary): Promise<Approval[]> {
  const { db, definitions } = reading;
  const [parent] = child.parent === null ? [] : await store.readRunSummaries(db, [child.parent]);
  if (!parent) return [];
  const { program } = await definitions.get(db, parent.definition);
  const [ref] = await store.findChildren(db, parent.key, { ids: [child.id] });
  const calls = await store.listApprovalsAndChildren(db, parent.key, [], callsOf(program, CHILD_ACTION));
  // An attempt that has not ended, or is from before the journal, does not name its child. Every approval counts then.
  const call = calls.findLast(({ facts }) => JSON.parse(facts ?? '{}').key === ref?.call_key);
  const caller = call && { name: call.item ?? undefined, path: call.path };
  const own = await listApprovals(
    reading,
    parent,
    (attempt) => !caller || concerns(program, caller, attempt),
    child.key,
  );
  return [...(await listApprovalsAbove(reading, parent)), ...(caller ? withOwnLast(caller, own) : own)];
}
