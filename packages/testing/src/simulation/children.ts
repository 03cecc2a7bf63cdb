import { ActionError } from '@stepwell/actions';
import { checkLimit, decode, type ValueMap, withoutWholeFloats } from '@stepwell/expressions';
import { checkInputs, InputError, type Program } from '@stepwell/language';
import type { Ending, Outcome } from '@stepwell/machine';
import { failing, resulting, type Task } from './task.ts';

/** Runs one of the workspace's workflows for a task, in the same simulation. */
export function startChild(task: Task, workflow: string, given: ValueMap): void {
  const { simulation, depth, id } = task.run;
  const program = simulation.children.get(workflow) as Program;
  checkLimit(simulation.limits, 'runDepth', depth + 1, 'the chain of child runs');
  try {
    task.child = simulation.start(program, `${id}-${task.id}`, checkInputs(program, given, simulation.limits), task);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new ActionError({ code: 'invalid_arguments', message: error.message, isPermanent: true });
  }
}

/** A child's end, as the outcome of the step that started it. */
export function childOutcome(ending: Ending, id: string, workflow: string): Outcome {
  if (ending.status === 'completed') return resulting(withoutWholeFloats(decode(ending.outputJson)));
  const detailsJson = JSON.stringify({ run: id });
  if (ending.status === 'cancelled') {
    const message = `the run ${id} of ${workflow} was cancelled`;
    return failing({ code: 'cancelled', message, detailsJson, isPermanent: true });
  }
  const { code, message, status, isPermanent, step } = ending.failure;
  const where = `${workflow}${step === undefined ? '' : `, step ${step}`}`;
  return failing({ code, message: `${where}: ${message}`, status, detailsJson, isPermanent });
}
