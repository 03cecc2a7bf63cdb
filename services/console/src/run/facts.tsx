import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { Facts } from '../ui/layout.tsx';
import { Elapsed, Time } from '../ui/time.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import type { Shown } from './data.ts';

export function RunFacts({ run, details, definition }: Shown): ReactNode {
  const attributes = Object.entries(run.attributes).map(([name, value]) => `${name}=${value}`);
  return (
    <Facts
      of={{
        Submitted: <Time at={run.createdAt} />,
        'Started by': run.startedBy,
        [run.finishedAt ? 'Took' : 'So far']: run.startedAt && <Elapsed from={run.startedAt} to={run.finishedAt} />,
        Deadline: run.deadline && (
          <>
            {run.isLate && 'missed '}
            <Time at={run.deadline} />
          </>
        ),
        File: definition.file,
        Version: (
          <Link href={pathOf(['runs'], { workflow: run.workflow, version: run.version })} className="mono">
            {run.version}
          </Link>
        ),
        Build: details.build && <Link href={pathOf(['runs'], { build: details.build })}>{details.build}</Link>,
        Trigger: run.trigger && `${run.trigger.kind}: ${run.trigger.subject}`,
        Parent: run.parent && <RunLink id={run.parent} />,
        'Forked from': run.origin && <RunLink id={run.origin.run} />,
        Ref: run.ref,
        Forced: run.force,
        Trace: run.traceUrl && (
          <a href={run.traceUrl} target="_blank" rel="noreferrer">
            {run.traceId}
          </a>
        ),
        Attributes: attributes.length > 0 && (
          <span className="row">
            {attributes.map((where) => (
              <Link key={where} href={pathOf(['runs'], { where })} className="brief" title={`Runs with ${where}`}>
                {where}
              </Link>
            ))}
          </span>
        ),
        Output: run.status === 'completed' && <Brief of={run.output} />,
      }}
    />
  );
}
