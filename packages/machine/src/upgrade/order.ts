// A file that puts a step on the other side of a branch would have it run twice, or never.
import type { Step } from '@stepwell/language';
import { Refusal } from '../replay/checks.ts';
import { mayUndo } from '../replay/mark.ts';
import type { Upgrade } from './change.ts';
import type { Sides } from './position.ts';

const lacking = (steps: readonly Step[], others: readonly Step[]): Step[] => {
  const paths = new Set(others.map(({ path }) => path));
  return steps.filter(({ path }) => !paths.has(path));
};

/** A step that has left one side, and the one on the other side that it may have become. */
function findCrossing(left: readonly Step[], come: readonly Step[]): [Step, Step] | undefined {
  const mayBe = (old: Step, step: Step): boolean =>
    old.name === step.name ||
    (old.kind === 'call' && step.kind === 'call' && old.action === step.action && mayUndo(old));
  for (const old of left.filter(({ does }) => does !== '')) {
    const step = come.find(({ path }) => path === old.path) ?? come.find((one) => mayBe(old, one));
    if (step) return [old, step];
  }
  return undefined;
}

/** Gives the new steps that the branch has behind it. */
export function checkOrder(at: string, old: Sides, now: Sides, { seen }: Upgrade): Step[] {
  const done = lacking(old.behind, now.behind).filter(({ path }) => seen.has(path));
  const again = findCrossing(done, lacking(now.ahead, old.ahead));
  if (again) {
    const [{ path: before }, { path }] = again;
    throw new Refusal(
      before === path
        ? `The run has done the step "${path}", which this file moves after "${at}", so it would run again.`
        : `This file lacks the step "${before}", which the run has done, and has a new one after "${at}", "${path}". If that is the same step, it would run again.`,
    );
  }
  const added = lacking(now.behind, old.behind);
  const [{ path: before } = {}, { path } = {}] = findCrossing(lacking(old.ahead, now.ahead), added) ?? [];
  if (path === undefined) return added;
  throw new Refusal(
    before === path
      ? `The run has yet to do the step "${path}", which this file moves before "${at}", so it would never run.`
      : `This file lacks the step "${before}", which the run has yet to do, and has a new one before "${at}", "${path}". If that is the same step, it would never run.`,
  );
}
