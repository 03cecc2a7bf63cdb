import type { ReactNode } from 'react';
import { pathOf, post } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { plural } from '../words.ts';
import type { Shown } from './data.ts';
import { Replay } from './replay.tsx';
import { Signal } from './why.tsx';

export function RunActions({ run, details, totals }: Shown): ReactNode {
  if (!run.finishedAt) {
    const cancel = (): Promise<string> =>
      post(pathOf(['runs', run.id, 'cancel'])).then(() => 'The run is being cancelled.');
    return (
      <>
        <Signal run={run.id} />
        <Action label="Cancel" look="danger" question="Cancel this run?" confirm="Cancel the run" perform={cancel}>
          <p>Its running steps and child runs are stopped. Its “finally” steps still run.</p>
        </Action>
      </>
    );
  }
  const dead = totals.causes.reduce((sum, cause) => sum + cause.count, 0);
  // A rejected run never began, so it has nothing to go on from.
  if (run.status === 'rejected' || (run.status === 'completed' && dead === 0)) return null;
  const cancelled = totals.fanOuts.reduce((sum, { states }) => sum + (states.cancelled ?? 0), 0);
  const items = [dead > 0 && plural(dead, 'failed item'), cancelled > 0 && plural(cancelled, 'cancelled item')];
  const question = `Replay ${items.filter(Boolean).join(' and ') || 'this run from where it stopped'}?`;
  return <Replay run={run} label="Replay" question={question} steps={details.steps.map(({ path }) => path)} />;
}
