import type { PlannedRun, ReplayPlan } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Notice } from '../ui/layout.tsx';
import { count, plural, shortId } from '../words.ts';

/** Such as "2 failed items, 1 item that never began". */
function describeItems({ dead, cancelled, unstarted }: ReplayPlan['items']): string {
  const parts = [
    dead > 0 && plural(dead, 'failed item'),
    cancelled > 0 && plural(cancelled, 'cancelled item'),
    unstarted > 0 && `${plural(unstarted, 'item')} that never began`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** What a replay would run, and what it would leave. */
export function Plan({ plan: { runs, moreRuns, items, leftBehind } }: { plan: ReplayPlan }): ReactNode {
  const total = items.dead + items.cancelled + items.unstarted;
  return (
    <>
      {total > 0 && (
        <p>
          <strong>
            This runs {plural(total, 'item')}
            {runs.length > 1 && ` in ${plural(runs.length + moreRuns, 'run')}`}
          </strong>
          {total > items.dead && `: ${describeItems(items)}`}.
        </p>
      )}
      {leftBehind.length > 0 && (
        <Notice tone="wait">
          <div>
            <strong>Left behind</strong>
            {leftBehind.map((sentence) => (
              <p key={sentence}>{sentence}</p>
            ))}
          </div>
        </Notice>
      )}
      {runs.map((run) => (
        <RunPlan key={run.id} {...run} />
      ))}
      {runs.length === 0 && <p>Nothing would run.</p>}
      {moreRuns > 0 && <p className="faint">{count(moreRuns)} more of its runs are not listed.</p>}
    </>
  );
}

function RunPlan({ id, workflow, parent, steps, afterwards, later, onwardFrom, approvals }: PlannedRun): ReactNode {
  const lines = [
    ...approvals.map((step) => [step, 'is asked for again first']),
    ...steps.map((one) => [one.step, one.fanOut === null ? 'runs again' : `runs for ${describeItems(one)}`]),
    ...later.map((step) => [step, 'runs where its arguments now differ, or it is new']),
    ...afterwards.map((step) => [step, 'may follow, as the steps before it decide']),
  ];
  return (
    <div>
      <h3 title={id}>
        Run {shortId(id)} of {workflow}
        {parent !== null && `, a child of ${shortId(parent)}`}
      </h3>
      <ul>
        {lines.map(([step, what]) => (
          <li key={`${step} ${what}`}>
            <strong className="mono">{step}</strong> {what}
          </li>
        ))}
      </ul>
      {onwardFrom !== null && (
        <p className="faint">
          Steps without an effect are decided again, from <span className="mono">{onwardFrom}</span> on.
        </p>
      )}
    </div>
  );
}
