import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { Card, Empty } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { count, plural } from '../words.ts';
import { runsPath, type Shown } from './links.tsx';

export function Causes({ of, filter }: Shown): ReactNode {
  const { since, distinct, causes } = of.failures;
  const share = <span className="faint">{`The top ${causes.length} of ${count(distinct)}`}</span>;
  return (
    <Card title="Causes of failure" actions={distinct > causes.length && share}>
      {of.counts.failed === 0 && <Empty>None of these runs has failed.</Empty>}
      {since !== of.since && (
        <p className="padded faint">
          So many have failed that these causes count only the runs since <Time at={since} />.
        </p>
      )}
      <ul className="causes">
        {causes.map(({ workflow, code, runs, newest }) => (
          <li key={JSON.stringify([workflow, code])}>
            <Link href={runsPath({ ...filter, since, workflow, status: 'failed', errorCode: code })}>
              <strong>{plural(runs, 'run')}</strong> of {workflow}: <code>{code}</code>
            </Link>
            <p className="faint">
              <Link href={pathOf(['runs', newest.run])}>The newest</Link>
              {newest.step && ` at ${newest.step}`}: {newest.message}
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
