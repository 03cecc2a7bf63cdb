import type { RunView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { allows } from '../grants.ts';
import { useCaller } from '../session.tsx';
import { Action } from '../ui/action.tsx';
import { count, plural } from '../words.ts';
import { CancelSelected } from './cancel-selected.tsx';
import { ReplaySelected } from './replay-selected.tsx';

const leftOut = (runs: number, why: string): ReactNode =>
  runs > 0 && (
    <p>
      This leaves out {plural(runs, 'run')} {why}.
    </p>
  );

/** The buttons for selected runs. Each request names its runs, so a dialog acts on those that it lists. */
export function SelectedActions({ chosen, clear }: { chosen: readonly RunView[]; clear(): void }): ReactNode {
  const { grants } = useCaller();
  const allowed = chosen.filter((run) => allows(grants, 'run', run.workflow));
  const roleObstacle = allowed.length === 0 && 'This needs the role "run" for the selected runs.';
  const forbidden = leftOut(chosen.length - allowed.length, 'for which you lack the role “run”');
  const unfinished = allowed.filter(({ finishedAt }) => !finishedAt);
  const stopped = allowed.filter(({ status }) => status === 'failed' || status === 'cancelled');
  // A completed run may have failed items. Beside its failed parent, it would get the whole family refused if it had none.
  const ended = stopped.length > 0 ? stopped : allowed.filter(({ status }) => status === 'completed');
  const replayable = ended.filter(({ takenOverBy }) => !takenOverBy);
  return (
    <>
      <strong>{count(chosen.length)} selected</strong>
      <Action
        label="Replay selected"
        needs={null}
        obstacle={roleObstacle || (replayable.length === 0 && 'None of them can be replayed.')}
        question={`Replay ${plural(replayable.length, 'run')}?`}
        confirm="Replay"
        about={replayable.map(({ id }) => id)}
        isExact
      >
        <ReplaySelected runs={replayable} onSent={clear} />
        {leftOut(ended.length - replayable.length, 'that a fork has taken over')}
        {leftOut(allowed.length - ended.length, 'that neither failed nor got cancelled')}
        {forbidden}
      </Action>
      <Action
        label="Cancel selected"
        look="danger"
        needs={null}
        obstacle={roleObstacle || (unfinished.length === 0 && 'They have all ended.')}
        question={`Cancel ${plural(unfinished.length, 'run')}?`}
        confirm="Cancel them"
        about={unfinished.map(({ id }) => id)}
        isExact
      >
        <CancelSelected runs={unfinished} onSent={clear} />
        {leftOut(allowed.length - unfinished.length, 'that had ended')}
        {forbidden}
      </Action>
      <button type="button" className="link" onClick={clear}>
        Select none
      </button>
    </>
  );
}
