import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { useNotGivenUp } from '../ledger/given-up.ts';
import { Replay } from '../replay/dialog.tsx';
import { Action } from '../ui/action.tsx';
import { type Shown, useDeadInChildren } from './data.ts';
import { Signal } from './why.tsx';

export function RunActions(shown: Shown): ReactNode {
  const { run, details, totals } = shown;
  const deadInChildren = useDeadInChildren(shown);
  const dead = useNotGivenUp(shown)?.replayed.length ?? totals.dead;
  if (!run.finishedAt) {
    const cancel = (): Promise<string> =>
      api.call('runs.cancel', { run: run.id }).then(() => 'The run is being cancelled.');
    return (
      <>
        <Signal run={run.id} />
        <Action label="Cancel" look="danger" question="Cancel this run?" confirm="Cancel the run" perform={cancel}>
          <p>Its running steps and child runs are stopped. Its “finally” steps still run.</p>
        </Action>
      </>
    );
  }
  const isWhole = run.status === 'completed' && dead + deadInChildren + run.unseen.length === 0;
  // A rejected run never began, so it has nothing to go on from.
  if (run.status === 'rejected' || isWhole) return null;
  return <Replay run={run} label="Replay" question="Replay this run?" steps={details.steps.map(({ path }) => path)} />;
}
