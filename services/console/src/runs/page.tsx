import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useList, usePages } from '../api.ts';
import { FilterActions } from '../bulks/actions.tsx';
import { Card, Page } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Pause, PauseNotices } from '../workflows/pauses.tsx';
import { RUN_COLUMNS } from './columns.tsx';
import { useRunFilter } from './filter.ts';
import { Filters } from './filters.tsx';
import { SelectedActions } from './selected.tsx';
import { useSelection } from './selection.tsx';

export function RunsPage(): ReactNode {
  const { filter, parts } = useRunFilter();
  const pages = usePages('runs.list', filter);
  const { chosen, column, clear } = useSelection(pages, filter);
  const shown = pages.data ?? [];
  const workflow = useList('workflows.list', {}, false).data?.find(({ name }) => name === filter.workflow);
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
    <Page
      title="Runs"
      actions={
        <>
          <Link href="/bulks">Bulk actions</Link>
          {workflow && <Pause workflow={workflow.name} label="Pause the workflow" />}
        </>
      }
    >
      <PauseNotices of={filter.workflow} />
      <Filters workflows={shown.map((run) => run.workflow)} />
      {shown.length + chosen.length > 0 && (
        <div className="row run-actions">
          {chosen.length > 0 ? (
            <SelectedActions chosen={chosen} clear={clear} />
          ) : parts.length > 0 ? (
            <FilterActions filter={filter} />
          ) : (
            <span className="faint">Select runs, or set a filter, to act on many at once.</span>
          )}
        </div>
      )}
      <Card>
        <div aria-busy={pages.isStale}>
          <PagedTable pages={pages} columns={[column, ...RUN_COLUMNS]} keyOf={({ id }) => id} empty={empty} />
        </div>
      </Card>
    </Page>
  );
}
