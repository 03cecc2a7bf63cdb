import type { TaskKey } from '@stepwell/store';

/** A job only points at its task. Whatever it says, the claim in Postgres decides whether anything runs. */
export type Job = TaskKey & { readonly crashes: number };

/** Twice the workflow's own priority, so that a very wide fan-out can rank just below its equals. */
export function taskPriority(workflowPriority: number, isBulk: boolean): number {
  return workflowPriority * 2 - Number(isBulk);
}

/** The priority of a task's workflow, as its tasks that are not bulk have it. */
export const usualPriority = (priority: number): number => 2 * Math.ceil(priority / 2);

/** Tasks, or lines of tasks, that have the same queue and priority. */
export type Level<T> = [T, ...T[]];

/** Groups by queue and priority, in the order given. `rank` can make several priorities count as one. */
export function levelsOf<T extends { readonly queue: string; readonly priority: number }>(
  members: readonly T[],
  rank = (priority: number): number => priority,
): Map<string, Level<T>> {
  const levels = new Map<string, Level<T>>();
  for (const member of members) {
    const key = `${rank(member.priority)} ${member.queue}`;
    const level = levels.get(key);
    if (level) level.push(member);
    else levels.set(key, [member]);
  }
  return levels;
}
