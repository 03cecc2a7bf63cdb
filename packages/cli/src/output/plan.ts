import type { PlannedRun, ReplayPlan } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { table } from './table.ts';
import { printable } from './terminal.ts';
import { oneLine } from './words.ts';

const WORDS = { dead: 'failed', cancelled: 'cancelled', unstarted: 'never begun' } as const;

function describeCounts(counts: Record<keyof typeof WORDS, number>): string {
  const parts = Object.entries(WORDS).flatMap(([kind, word]) => {
    const count = counts[kind as keyof typeof WORDS];
    return count > 0 ? `${formatCount(count)} ${word}` : [];
  });
  return parts.join(', ');
}

function renderRun({ id, workflow, parent, steps, afterwards, later, onwardFrom, approvals }: PlannedRun): string {
  const rows = [
    ...approvals.map((step) => [step, 'is asked for again first']),
    ...steps.map((step) => {
      const items = step.dead + step.cancelled + step.unstarted === 1 ? 'item' : 'items';
      return [step.step, step.fanOut === null ? 'runs again' : `runs for ${describeCounts(step)} ${items}`];
    }),
    ...later.map((step) => [step, 'runs where its arguments now differ or it is new, which is known only then']),
    ...afterwards.map((step) => [step, 'may follow, as the steps before it decide']),
  ];
  const decided =
    onwardFrom === null ? '' : `  Steps without an effect are decided again from ${printable(onwardFrom)} on.\n`;
  const head = `Run ${id} of ${workflow}${parent === null ? '' : `, a child of ${parent}`}`;
  return `${printable(head)}\n${table(rows.map(([step = '', what = '']) => [`  ${oneLine(step)}`, what]))}${decided}`;
}

/** A plan as `--dry-run` prints it. */
export function renderPlan({ runs, moreRuns, items, leftBehind }: ReplayPlan): string {
  const total = describeCounts(items);
  const parts = [
    ...runs.map(renderRun),
    moreRuns > 0 && `There are ${formatCount(moreRuns)} more runs like these.\n`,
    runs.length > 1 && total && `Items in all: ${total}.\n`,
    leftBehind.length > 0 && `Left behind\n${leftBehind.map((sentence) => `  ${printable(sentence)}\n`).join('')}`,
  ];
  return parts.filter(Boolean).join('\n');
}
