import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useList } from '../api.ts';
import { useLimit } from '../session.tsx';
import { Card, Page } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Brief } from '../ui/values.tsx';
import { Builds } from '../versions/builds.tsx';
import { Faults } from './faults.tsx';
import { Folders, NewWorkflow } from './folders.tsx';
import { PauseBadge, PauseNotices, PauseOrUnpause, usePauses } from './pauses.tsx';
import { Start } from './start.tsx';
import { Triggers } from './triggers.tsx';

export function WorkflowsPage(): ReactNode {
  const limit = useLimit();
  const pausesOf = usePauses();
  return (
    <Page title="Workflows" actions={!limit && <NewWorkflow />}>
      <Faults />
      <PauseNotices />
      <Card title="Workflow files">
        <PagedTable
          pages={useList('workflows.list', {})}
          keyOf={({ name }) => name}
          empty={
            limit ? (
              `No workflow matches ${limit.join(', ')}.`
            ) : (
              <>
                Save a YAML file in <code>workflows/</code>, and it appears here.
              </>
            )
          }
          columns={[
            {
              title: 'Workflow',
              cell: ({ name }) => (
                <>
                  <Link href={pathOf(['workflows', name])}>{name}</Link> <PauseBadge {...pausesOf(name)} />
                </>
              ),
            },
            { title: 'Description', look: 'wide', cell: ({ description }) => <Brief of={description ?? ''} /> },
            { title: '', cell: ({ name }) => <Link href={pathOf(['runs'], { workflow: name })}>Runs</Link> },
            { title: '', look: 'number', cell: ({ name }) => <PauseOrUnpause workflow={name} /> },
            { title: '', look: 'number', cell: (workflow) => <Start of={workflow} /> },
          ]}
        />
      </Card>
      {!limit && <Builds />}
      {!limit && <Folders />}
      <Triggers />
    </Page>
  );
}
