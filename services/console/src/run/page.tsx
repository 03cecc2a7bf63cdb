import type { RunView } from '@stepwell/contract';
import { SHOWN_OF_RUN } from '@stepwell/contract/vocabulary';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { RunItems } from '../ledger/run-items.tsx';
import { RUN_COLUMNS, Status } from '../runs/columns.tsx';
import { useLastSegment, useQueryParams } from '../ui/address.ts';
import { Card, Empty, Loaded, Page, Tabs } from '../ui/layout.tsx';
import { PagedTable, Table } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Details, Source, Value } from '../ui/values.tsx';
import { RunActions } from './actions.tsx';
import { type Shown, usePart, useRun } from './data.ts';
import { RunFacts } from './facts.tsx';
import { RunGraph } from './graph.tsx';
import { Logs } from './logs.tsx';
import { Notices } from './notices.tsx';
import { StepPanel } from './step.tsx';
import { Timeline } from './timeline.tsx';
import { Variables } from './variables.tsx';
import { Why } from './why.tsx';

export function RunPage(): ReactNode {
  const id = useLastSegment();
  const { data: run, error } = useRun(id);
  const [details, totals] = [usePart(run, 'runs.steps'), usePart(run, 'runs.totals')];
  const definition = usePart(run, 'runs.definition', false);
  const data = run &&
    details.data &&
    totals.data &&
    definition.data && { run, details: details.data, totals: totals.data, definition: definition.data };
  return (
    <Page
      title={id}
      above={run && <Link href={pathOf(['runs'], { workflow: run.workflow })}>Runs of {run.workflow}</Link>}
      beside={run && <Status run={run} />}
      actions={data && <RunActions {...data} />}
    >
      <Loaded from={{ data, error: error ?? details.error ?? totals.error ?? definition.error }}>
        {(shown) => <Body {...shown} />}
      </Loaded>
    </Page>
  );
}

function Body(shown: Shown): ReactNode {
  const { run, details, definition, totals } = shown;
  const [{ step }] = useQueryParams();
  const path = step ?? run.error?.path ?? details.steps.find(({ counts }) => counts.waiting)?.path;
  const beside = (view: ReactNode): ReactNode => (
    <div className="split uneven">
      <Card>{view}</Card>
      {path ? (
        <StepPanel {...shown} path={path} key={path} />
      ) : (
        <Card>
          <Empty>Choose a step to see its attempts, its variables and its source.</Empty>
        </Card>
      )}
    </div>
  );
  return (
    <>
      {!run.finishedAt && <Why run={run} />}
      <Notices {...shown} />
      <RunFacts {...shown} />
      <Tabs
        of={{
          Graph: beside(<RunGraph {...shown} chosen={path} />),
          Timeline: beside(<Timeline {...shown} chosen={path} />),
          Items: totals.fanOuts.length > 0 && <RunItems run={run} totals={totals} />,
          Logs: <Logs run={run} />,
          Data: (
            <div className="split">
              <Card title="Inputs">
                <Value of={run.inputs} />
              </Card>
              <Card title="Output">
                {run.status === 'completed' ? (
                  <Value of={run.output} />
                ) : (
                  <Empty>Only a completed run has an output.</Empty>
                )}
              </Card>
            </div>
          ),
          Variables: (
            <Card>
              <div className="padded stack">
                <Variables run={run} />
              </div>
            </Card>
          ),
          Source: (
            <Card title={definition.file}>
              <Source text={definition.source} line={details.steps.find((one) => one.path === path)?.line} />
            </Card>
          ),
          Decisions: details.decisions.length > 0 && (
            <Card>
              <Table
                rows={details.decisions}
                empty=""
                columns={[
                  { title: 'When', cell: ({ at }) => <Time at={at} /> },
                  { title: 'Who', cell: ({ by }) => by },
                  { title: 'What', cell: ({ action }) => action },
                  { title: 'Details', look: 'wide', cell: (decision) => <Details of={decision.details} /> },
                ]}
              />
              {details.decisions.length === SHOWN_OF_RUN.decisions && (
                <p className="padded faint">
                  These are the latest {SHOWN_OF_RUN.decisions}.{' '}
                  <Link href={pathOf(['audit'], { subject: run.id })}>The audit list</Link> has all.
                </p>
              )}
            </Card>
          ),
          Children: details.children.length > 0 && (
            <Card>
              <Children run={run} />
            </Card>
          ),
        }}
      />
    </>
  );
}

function Children({ run }: { run: RunView }): ReactNode {
  const pages = usePages('runs.children', { run: run.id }, !run.finishedAt);
  return (
    <PagedTable pages={pages} columns={RUN_COLUMNS} keyOf={({ id }) => id} empty="It has none that you may read." />
  );
}
