import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { useNotGivenUp } from '../ledger/given-up.ts';
import { Replay } from '../replay/dialog.tsx';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { Upgrade } from '../versions/upgrade.tsx';
import { type Shown, useDeadInChildren } from './data.ts';
import { Signal } from './why.tsx';

export function RunActions(shown: Shown): ReactNode {
  const { run, details, totals } = shown;
  const deadInChildren = useDeadInChildren(shown);
  const dead = useNotGivenUp(shown)?.replayed.length ?? totals.dead;
  if (!run.finishedAt) {
    const cancel = (form: FormData): Promise<string> =>
      api
        .call('runs.cancel', { run: run.id, reason: textOf(form, 'reason') })
        .then(() => 'The run is being cancelled.');
    return (
      <>
        <Upgrade run={run} />
        <Signal run={run.id} workflow={run.workflow} />
        <Action
          label="Cancel"
          workflow={run.workflow}
          look="danger"
          question="Cancel this run?"
          confirm="Cancel the run"
          perform={cancel}
        >
          <p>Its running steps and child runs are stopped. Its “finally” steps still run.</p>
          <Field label="Reason (optional)">{(id) => <input id={id} name="reason" />}</Field>
        </Action>
      </>
    );
  }
  const isWhole = run.status === 'completed' && dead + deadInChildren + run.unseen.length === 0;
  // A rejected run never began, so it has nothing to go on from.
  if (run.status === 'rejected' || isWhole) return null;
  return <Replay run={run} label="Replay" question="Replay this run?" steps={details.steps.map(({ path }) => path)} />;
}
