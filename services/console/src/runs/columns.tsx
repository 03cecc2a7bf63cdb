import type { RunView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Badge, Meter } from '../ui/badge.tsx';
import type { Column } from '../ui/table.tsx';
import { Elapsed, Time } from '../ui/time.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import { count } from '../words.ts';
import { usePauses } from '../workflows/pauses.tsx';

export function Status({ run }: { run: RunView }): ReactNode {
  return (
    <span>
      <Badge state={run.isCancelling ? 'cancelling' : run.status} /> {run.isLate && <Badge state="late" />}
      {!run.finishedAt && <WhilePaused workflow={run.workflow} />}
    </span>
  );
}

/** A pause changes no status, so a run that it holds would otherwise seem to be at work. */
function WhilePaused({ workflow }: { workflow: string }): ReactNode {
  return (
    usePauses()(workflow).whole && (
      <>
        {' '}
        <span className="badge wait">workflow paused</span>
      </>
    )
  );
}

/** A run in a dialog's list. */
export function RunLine({ run }: { run: RunView }): ReactNode {
  return (
    <li>
      <RunLink id={run.id} /> <Badge state={run.status} /> {run.workflow}
      {run.error && <span className="faint brief">{run.error.message}</span>}
    </li>
  );
}

function Related({ how, id }: { how: string; id: string }): ReactNode {
  return (
    <span className="brief">
      {how} <RunLink id={id} />
    </span>
  );
}

function detailOf({ error, progress, takenOverBy, unseen }: RunView): ReactNode {
  const part = progress.at(-1);
  if (takenOverBy) return <Related how="taken over by" id={takenOverBy} />;
  if (error) return <Brief of={error.step ? `${error.step}: ${error.message}` : error.message} />;
  if (unseen.length > 0) return <Brief of={unseen.map(({ message }) => message).join(' ')} />;
  if (!part) return null;
  const { done, failed, running, total } = part;
  return (
    <span className="row">
      <Meter counts={{ completed: done - failed, failed, running, pending: total - done - running }} />
      {count(done)} of {count(total)}
    </span>
  );
}

export const RUN_COLUMNS: readonly Column<RunView>[] = [
  { title: 'Run', cell: ({ id }) => <RunLink id={id} /> },
  { title: 'Status', cell: (run) => <Status run={run} /> },
  { title: 'Workflow', cell: ({ workflow }) => <Brief of={workflow} /> },
  { title: 'Progress or error', look: 'wide', cell: detailOf },
  {
    title: 'Trigger',
    cell: ({ trigger, parent }) => (parent ? <Related how="child of" id={parent} /> : trigger?.kind),
  },
  { title: 'Submitted', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: 'Took', look: 'number', cell: ({ startedAt, finishedAt }) => <Elapsed from={startedAt} to={finishedAt} /> },
];
