import type { DashboardView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink } from '../ui/values.tsx';
import { count } from '../words.ts';
import { SwitchTo } from '../workflows/folders.tsx';
import { DashboardAction } from './actions.tsx';
import { Concerns } from './concerns.tsx';
import { Go, Links } from './links.tsx';

function Tile({ question, children }: { question: string; children: ReactNode }): ReactNode {
  return (
    <Card title={question}>
      <div className="padded stack">{children}</div>
    </Card>
  );
}

/** The six things that an operator asks first. */
export function Glance({ of }: { of: DashboardView }): ReactNode {
  const { id, title, summary, system, pipeline, workflow, start, preflight, queues, pools, lastStart, actions, links } =
    of;
  const buttons = (...kinds: string[]): ReactNode => (
    <span className="row chips">
      {actions
        .filter(({ kind }) => kinds.includes(kind))
        .map((action) => (
          <DashboardAction key={action.id} of={of} action={action} />
        ))}
    </span>
  );
  return (
    <div className="tiles">
      <Tile question="What is this operation?">
        <strong>{title}</strong>
        <p>{summary}</p>
        {system && (
          <p className="faint">
            Pipeline {pipeline} of {system}
          </p>
        )}
      </Tile>
      <Tile question="Is the right workflow active?">
        <span className="row">
          <Badge state={workflow.isRight ? 'yes' : 'no'} />
          {workflow.name ? (
            <span>
              It needs <strong>{workflow.name}</strong>.
            </span>
          ) : (
            'It needs none.'
          )}
        </span>
        <p className="faint">{workflow.active ? `${workflow.active} is active.` : 'No folder is active.'}</p>
        {!workflow.isRight && (
          <span>
            <SwitchTo name={workflow.name} active={workflow.active} />
          </span>
        )}
      </Tile>
      <Tile question="Can it start?">
        <span className="row">
          <Badge state={start.isEnabled ? 'yes' : 'no'} />
          <Go link={{ to: 'runbook', filter: { tab: 'preflight' } }} from={id}>
            {preflight.filter(({ status }) => status === 'pass').length} of {preflight.length} checks pass
          </Go>
        </span>
        <p className="faint">{start.reason ?? <code>{start.entryScript}</code>}</p>
        {buttons('start')}
        {lastStart && (
          <p>
            <span className="faint">Last start</span> <RunLink id={lastStart.id} /> <Badge state={lastStart.status} />
            <br />
            <Time at={lastStart.createdAt} />
          </p>
        )}
        {lastStart?.error && <p className="alarm clipped">{lastStart.error}</p>}
      </Tile>
      <Tile question="Which queues and pools?">
        {[...new Set([...queues, ...pools].map(({ name }) => name))].map((name) => {
          const [queue, pool] = [queues.find((one) => one.name === name), pools.find((one) => one.name === name)];
          return (
            <span key={name} className="row">
              <Go link={{ to: 'queue', filter: { queue: name } }} from={id}>
                {name}
              </Go>
              <span className="faint end">
                {queue && (queue.exists ? `${count(queue.pending)} queued` : 'no queue yet')}
              </span>
              {pool && <Badge state={pool.status} />}
            </span>
          );
        })}
        {queues.length + pools.length === 0 && <p className="faint">It expects none.</p>}
        {buttons('resume-workers')}
      </Tile>
      <Tile question="What needs attention?">
        <Concerns of={of} />
      </Tile>
      <Tile question="Where next?">
        {buttons('open-queue', 'open-ledger', 'open-script')}
        <Links links={links} from={id} />
      </Tile>
    </div>
  );
}
