import type { OverviewView } from '@stepwell/contract';
import { OVERVIEW_SPANS } from '@stepwell/contract/vocabulary';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, untilAnswered, useList } from '../api.ts';
import { useLimit } from '../session.tsx';
import { useQueryParams } from '../ui/address.ts';
import { Choice, Field } from '../ui/fields.tsx';
import { Card, Loaded, Page } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { TIME_ZONE } from '../words.ts';
import { Causes } from './causes.tsx';
import { Chart } from './chart.tsx';
import { Backlog, Totals } from './figures.tsx';
import { runsPath, totalOf } from './links.tsx';
import { Workflows } from './workflows.tsx';

/** An answer counts every run of the span, so it is asked for seldom. While there is no run, it costs nothing. */
const POLL_MS = 30_000;
const EMPTY_POLL_MS = 3000;

function Welcome(): ReactNode {
  const limit = useLimit()?.join(', ');
  return (
    <Card title="Nothing has run yet">
      <div className="padded stack">
        <p>
          This page will show how {limit ? `the runs of ${limit}` : 'your runs'} are doing: how many there are, how long
          they take, and why they fail.
        </p>
        <p>
          <Link href="/workflows">Start a workflow</Link>, or try <code>stepwell run FILE</code>.
        </p>
      </div>
    </Card>
  );
}

function Overview({ of, span, workflow }: { of: OverviewView; span: string; workflow?: string }): ReactNode {
  const shown = { of, filter: { workflow, since: of.since, until: of.until } };
  const empty = (
    <>
      No run was submitted in the last {span}. <Link href={runsPath({ workflow })}>Look for earlier runs</Link>
    </>
  );
  return (
    <>
      <div className="split level">
        <Totals {...shown} title={`Submitted in the last ${span}`} />
        <Backlog {...shown} />
      </div>
      <Chart {...shown} empty={empty} />
      {totalOf(of.counts) > 0 && (
        <div className="split uneven">
          <Workflows {...shown} />
          <Causes {...shown} />
        </div>
      )}
    </>
  );
}

export function OverviewPage(): ReactNode {
  const [params, change] = useQueryParams();
  const span = OVERVIEW_SPANS.find((one) => one === params.span) ?? 'day';
  const workflow = params.workflow || undefined;
  const overview = useQuery({
    queryKey: ['overview.get', span, workflow],
    queryFn: () => api.call('overview.get', { span, workflow, zone: TIME_ZONE }),
    refetchInterval: (query) =>
      untilAnswered(query) || (query.state.data?.names.length === 0 ? EMPTY_POLL_MS : POLL_MS),
  });
  const { data } = overview;
  const published = useList('workflows.list', {}, false).data?.map(({ name }) => name) ?? [];
  const isNew = data?.names.length === 0;
  const asOf = (
    <span className="faint">
      As of <Time at={data?.until} />
    </span>
  );
  return (
    <Page title="Overview" actions={data && !isNew && asOf}>
      {!isNew && (
        <div className="filters">
          <Field label="Span">
            {(id) => (
              <select id={id} value={span} onChange={({ target }) => change({ span: target.value })}>
                {OVERVIEW_SPANS.map((one) => (
                  <option key={one} value={one}>
                    Last {one}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <Choice name="workflow" label="Workflow" options={[...published, ...(data?.names ?? [])].sort()} />
        </div>
      )}
      <Loaded from={overview}>
        {(of) => (isNew ? <Welcome /> : <Overview of={of} span={span} workflow={workflow} />)}
      </Loaded>
    </Page>
  );
}
