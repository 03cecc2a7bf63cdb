import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useApi, usePages } from '../api.ts';
import { Steps } from '../run/graph.tsx';
import { RUN_COLUMNS } from '../runs/columns.tsx';
import { Ticks } from '../schedules/ticks.tsx';
import { useLastSegment, useQueryParams } from '../ui/address.ts';
import { Card, Facts, Loaded, Notice, Page, Tabs } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Source } from '../ui/values.tsx';
import { Versions } from '../versions/versions.tsx';
import { count, duration } from '../words.ts';
import { Faults } from './faults.tsx';
import { Pause, PauseBadge, PauseNotices, useHasSchedule, usePauses } from './pauses.tsx';
import { Start } from './start.tsx';
import { Triggers } from './triggers.tsx';

export function WorkflowPage(): ReactNode {
  const name = useLastSegment();
  const [{ step }] = useQueryParams();
  const workflow = useApi('workflows.get', { workflow: name });
  const pauses = usePauses()(name);
  const hasSchedule = useHasSchedule(name);
  return (
    <Page
      title={name}
      above={<Link href="/workflows">Workflows</Link>}
      beside={<PauseBadge {...pauses} />}
      actions={
        workflow.data && (
          <>
            <Pause workflow={name} />
            <Start of={workflow.data} look="primary" />
          </>
        )
      }
    >
      <PauseNotices of={name} />
      <Loaded from={workflow}>
        {({ description, file, source, diagram }) => (
          <>
            <Faults of={file} />
            {description && <p className="message description">{description}</p>}
            <Limits name={name} />
            <Tabs
              of={{
                Steps: (
                  <div className="split">
                    <Card>
                      <Steps diagram={diagram} chosen={step} />
                    </Card>
                    <Card title={file}>
                      <Source key={step} text={source} line={diagram.nodes.find(({ path }) => path === step)?.line} />
                    </Card>
                  </div>
                ),
                Triggers: <Triggers workflow={name} />,
                Schedule: hasSchedule && <Ticks workflow={name} />,
                Runs: <Runs workflow={name} />,
                Versions: <Versions workflow={name} />,
              }}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Limits({ name }: { name: string }): ReactNode {
  const { concurrency, cooldownMs, bucket, refusal } = useApi('workflows.limits', { workflow: name }).data ?? {};
  return (
    <>
      {refusal && <Notice tone="wait">A run that started now would be rejected: {refusal}</Notice>}
      <Facts
        of={{
          Concurrency:
            concurrency &&
            `${count(concurrency.limit)}${concurrency.isPerKey ? ' for each key' : ''}; ${count(concurrency.held)} running, ${count(concurrency.queued)} queued`,
          Cooldown: cooldownMs ? duration(cooldownMs) : null,
          Bucket: bucket && `${bucket.tokens} of ${bucket.capacity} left; one more every ${duration(bucket.tokenMs)}`,
        }}
      />
    </>
  );
}

function Runs({ workflow }: { workflow: string }): ReactNode {
  return (
    <Card title="Runs" actions={<Link href={pathOf(['runs'], { workflow })}>Filter them, or act on many</Link>}>
      <PagedTable
        pages={usePages('runs.list', { workflow })}
        columns={RUN_COLUMNS}
        keyOf={({ id }) => id}
        empty="It has not run yet."
      />
    </Card>
  );
}
