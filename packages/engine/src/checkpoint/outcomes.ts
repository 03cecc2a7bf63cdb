import { nameLimit } from '@stepwell/expressions';
import type { Failure, Outcome } from '@stepwell/machine';
import type { OpenTask } from '@stepwell/store';
import { wasAmongSuspects } from '../worker/suspects.ts';
import type { ActiveRun } from './active-run.ts';
import type { Work } from './work.ts';

export const NULL_RESULT: Outcome = { kind: 'result', value: null };
export const CANCELLED: Outcome = { kind: 'cancelled' };

/** Whether a call is one for many items: it has a name among them, and is none itself. */
export const isBatch = ({ item, item_id }: OpenTask): boolean => item !== null && item_id === null;

/** An attempt was cut off: its task gets another, unless it may run only once or has used up its crashes as the only suspect. */
export function recover({ tasks, limits }: Work, run: ActiveRun, task: OpenTask, isCrash: boolean): void {
  const crashes = task.crashes + Number(isCrash);
  let failure: Failure | undefined;
  if (task.at_most_once) {
    failure = {
      code: 'interrupted',
      message: 'the step was cut off and may have had its effect; it has "interrupted: fail"',
    };
  } else if (isCrash && crashes >= limits.stepCrashes && !wasAmongSuspects(task.claim)) {
    failure = {
      code: 'crashed',
      message: `its worker died during this step, which has reached ${nameLimit(limits, 'stepCrashes')}`,
    };
  }
  if (failure) run.settle(task, { kind: 'failure', failure });
  else {
    run.history.addAttempt(task, 'interrupted');
    run.noteAttempt({ ...task }, 'interrupted', isCrash ? 'crashed' : 'handed_back');
    tasks.requeue(task, { crashes });
    if (task.kind === 'call') run.feed({ kind: 'cutOff', task: task.id });
  }
}

/** A task that is being worked on ends only when its worker or its child says so, so that `finally` never overlaps it. */
export function cancelTask({ tasks, followUps, notices }: Work, run: ActiveRun, task: OpenTask): void {
  if (task.child) followUps.push({ kind: 'cancel', run: task.child });
  else if (task.worker) notices.add(`cancelled on ${task.worker}`);
  else {
    run.settle(task, CANCELLED);
    return;
  }
  tasks.update(task, { is_cancelled: true });
}
