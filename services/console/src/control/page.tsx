import type { DashboardView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useApi } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Card, Empty, Loaded, Notice, Page, Tabs } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';
import { Source } from '../ui/values.tsx';
import { Glance } from './glance.tsx';
import { Work } from './work.tsx';

export function ControlPage(): ReactNode {
  const [{ operation }] = useQueryParams();
  return (
    <Page title="Control">
      <Loaded from={useApi('dashboards.list', {})}>
        {({ data, faults }) => {
          const chosen = operation ?? (data.find(({ workflow }) => workflow.isRight) ?? data[0])?.id;
          return (
            <>
              {faults.map((fault) => (
                <Notice key={fault} tone="bad">
                  <pre className="scroll">{fault}</pre>
                </Notice>
              ))}
              {data.length > 1 && (
                <nav className="tabs" aria-label="Operations">
                  {data.map(({ id, title, needsAttention }) => (
                    <Link key={id} href={pathOf(['control'], { operation: id })} aria-current={id === chosen}>
                      {title} {needsAttention && <span className="dot bad" role="img" aria-label="needs attention" />}
                    </Link>
                  ))}
                </nav>
              )}
              {chosen ? (
                <Operation id={chosen} />
              ) : (
                <Card>
                  <Empty>
                    Control shows the operations of <code>workflows/workflow-operations.json</code>, and this workspace
                    has none. The crawler example has one to copy.
                  </Empty>
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Operation({ id }: { id: string }): ReactNode {
  const [{ path }] = useQueryParams();
  return (
    <Loaded from={useApi('dashboards.get', { dashboard: id })}>
      {(view) => {
        const script = path ?? view.start.entryScript;
        return (
          <>
            <Glance of={view} />
            <Tabs
              of={{
                Progress: <Work of={view} />,
                Preflight: <Preflight of={view} />,
                Runbook: view.runbook.length > 0 && <Runbook of={view} />,
                Script: script && <Script id={id} path={script} />,
              }}
            />
          </>
        );
      }}
    </Loaded>
  );
}

function Preflight({ of }: { of: DashboardView }): ReactNode {
  return (
    <Card>
      <Table
        rows={of.preflight}
        empty="The manifest hides every check."
        columns={[
          { title: 'Check', cell: ({ id }) => id },
          { title: 'Result', cell: ({ status }) => <Badge state={status} /> },
          { title: 'Detail', look: 'wide', cell: ({ message }) => <span className="message">{message}</span> },
        ]}
      />
    </Card>
  );
}

function Runbook({ of }: { of: DashboardView }): ReactNode {
  return (
    <Card>
      {of.runbook.map(({ title, paragraphs }) => (
        <div key={title + paragraphs[0]} className="padded">
          <h3>{title}</h3>
          {paragraphs.map((paragraph) => (
            <p key={paragraph} className="message">
              {paragraph}
            </p>
          ))}
        </div>
      ))}
    </Card>
  );
}

function Script({ id, path }: { id: string; path: string }): ReactNode {
  return (
    <Card title={path}>
      <Loaded from={useApi('dashboards.script', { dashboard: id, path }, false)}>
        {({ source }) => <Source text={source} />}
      </Loaded>
    </Card>
  );
}
