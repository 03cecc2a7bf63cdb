import type { RunView } from '@stepwell/contract';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { usePages } from '../api.ts';
import { allows } from '../grants.ts';
import { useCaller } from '../session.tsx';
import { Action } from '../ui/action.tsx';
import { Card, Page } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { plural } from '../words.ts';
import { sendAll } from './bulk.ts';
import { RUN_COLUMNS } from './columns.tsx';
import { useRunFilter } from './filter.ts';
import { Filters } from './filters.tsx';

export function RunsPage(): ReactNode {
  const { filter, parts } = useRunFilter();
  const pages = usePages('runs.list', filter);
  const [ids, setIds] = useState<readonly string[]>([]);
  const shown = pages.data ?? [];
  const chosen = shown.filter(({ id }) => ids.includes(id));
  const { grants } = useCaller();
  const allowed = chosen.filter((run) => allows(grants, 'run', run.workflow));
  const forbidden = chosen.length - allowed.length;
  const roleObstacle = forbidden > 0 && allowed.length === 0 && 'This needs the role "run" for the selected runs.';
  const leftOut = forbidden > 0 && <p>This leaves out {plural(forbidden, 'run')} for which you lack the role “run”.</p>;
  const unfinished = allowed.filter(({ finishedAt }) => !finishedAt);
  const stopped = allowed.filter((run) => run.status === 'failed' || run.status === 'cancelled');
  const replayable = stopped.filter(({ takenOverBy }) => !takenOverBy);
  const takenOver = stopped.length - replayable.length;

  const choosing: Column<RunView> = {
    look: 'narrow',
    title: (
      <input
        type="checkbox"
        aria-label="Select all shown"
        checked={chosen.length > 0 && chosen.length === shown.length}
        onChange={({ target }) => setIds(target.checked ? shown.map(({ id }) => id) : [])}
      />
    ),
    cell: ({ id }) => (
      <input
        type="checkbox"
        aria-label={`Select ${id}`}
        checked={ids.includes(id)}
        onChange={({ target }) => setIds(target.checked ? [...ids, id] : ids.filter((one) => one !== id))}
      />
    ),
  };
  const empty =
    parts.length > 0 ? (
      <>
        No run matches. <Link href="/runs">Show all runs</Link>
      </>
    ) : (
      <>
        Nothing has run yet. <Link href="/workflows">Start a workflow</Link>, or try <code>stepwell run FILE</code>.
      </>
    );
  return (
    <Page title="Runs">
      <Filters workflows={shown.map((run) => run.workflow)} />
      <div className="filters">
        <div className="row end">
          <Action
            label="Replay selected"
            needs={null}
            obstacle={
              roleObstacle ||
              (replayable.length === 0 && 'Select failed or cancelled runs that no fork has taken over.')
            }
            question={`Replay ${plural(replayable.length, 'run')}?`}
            confirm="Replay"
            perform={() => sendAll('runs.replayMany', replayable, 'Replayed')}
          >
            <p>
              Each goes on from what failed, and a parent and its children go on together. Steps that have finished do
              not run again.
            </p>
            {takenOver > 0 && <p>This leaves out {plural(takenOver, 'run')} that a fork has taken over.</p>}
            {leftOut}
          </Action>
          <Action
            label="Cancel selected"
            look="danger"
            needs={null}
            obstacle={roleObstacle || (unfinished.length === 0 && 'Select runs that have not ended.')}
            question={`Cancel ${plural(unfinished.length, 'run')}?`}
            confirm="Cancel them"
            perform={() => sendAll('runs.cancelMany', unfinished, 'Cancelled')}
          >
            <p>Their running steps and child runs are stopped. Their “finally” steps still run.</p>
            {leftOut}
          </Action>
        </div>
      </div>
      <Card>
        <PagedTable pages={pages} columns={[choosing, ...RUN_COLUMNS]} keyOf={({ id }) => id} empty={empty} />
      </Card>
    </Page>
  );
}
