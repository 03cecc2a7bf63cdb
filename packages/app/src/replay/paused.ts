// A paused replay waits for `--in-place`, which answers one doubt: the oldest, which `why` and every refusal show first.

import type { DecisionContext } from '@stepwell/engine';
import { type Doubt, Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { sha256 } from '../decisions/decide.ts';
import { filterOf, type ReplayRequest } from './request.ts';

const doubtOf = ({ wait }: store.Pause): Doubt => JSON.parse(wait);

const PREFIX = 'pause-';

/** Given as `plan`, it ties an answer to this pause. */
export const idOfPause = ({ run, id }: store.Pause): string => PREFIX + sha256(`${run} ${id}`).slice(0, 8);

export function describePause(pause: store.Pause): string {
  const item = pause.item === null ? '' : `, for the item ${pause.item}`;
  return `The replay of run ${pause.run_id} has paused at step ${pause.path}${item}: ${doubtOf(pause).message}`;
}

/** Why a run that has not ended takes no replay. */
export async function notEnded(db: store.Db, { id, root }: Pick<store.OpenRun, 'id' | 'root'>): Promise<Refusal> {
  const [pause] = await store.listPauses(db, root);
  return new Refusal(
    pause
      ? `${describePause(pause)} Until then the run takes no other replay and no fork, unless it is cancelled.`
      : `Run ${id} has not ended, and can be replayed only once it has.`,
  );
}

/** Says whether the request is the answer to a pause. It then holds in every run of the family, also those that have yet to ask. */
export async function answerPause({ db, row, now, follow }: DecisionContext, request: ReplayRequest): Promise<boolean> {
  const { isInPlace, isBulk, mode, rewind, definition, setJson, plan, ageMs = 0 } = request;
  const isBare = isInPlace && !(isBulk || mode || filterOf(request) || rewind || definition || setJson);
  const pauses = isBare && !row.finished_at ? await store.listPauses(db, row.root) : [];
  if (plan?.startsWith(PREFIX) && !(pauses[0] && plan === idOfPause(pauses[0])))
    throw new Refusal(
      `Run ${row.id} is not waiting at that pause. Only --in-place answers a pause, with no choice of items or steps.`,
    );
  if (!pauses[0] || (plan !== undefined && !plan.startsWith(PREFIX))) return false;
  // A command that was typed before the pause began is no answer to it.
  if (pauses[0].started_at.getTime() > now.getTime() - ageMs) return false;
  const { at } = doubtOf(pauses[0]);
  for (const { run } of await store.listRunsWithTasks(db, row.root)) follow({ kind: 'waive', run, at });
  for (const { run, id } of pauses.filter((pause) => doubtOf(pause).at === at)) follow({ kind: 'unpause', run, id });
  return true;
}
