import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, useApi } from '../api.ts';
import { Status } from '../runs/columns.tsx';
import { Loaded, Notice } from '../ui/layout.tsx';
import { shortId } from '../words.ts';

/** Follows the entry script's run, since a start that was accepted can still fail. */
export function Started({ id }: { id: string }): ReactNode {
  return (
    <>
      <Loaded from={useApi('runs.summary', { run: id })}>
        {(run) => (
          <>
            <p className="row" role="status">
              The entry script {run.finishedAt ? 'has ended:' : 'has not ended yet:'} <Status run={run} />
            </p>
            {run.error && (
              <Notice tone="bad">
                <span className="message">{run.error.message}</span>
              </Notice>
            )}
          </>
        )}
      </Loaded>
      <Link href={pathOf(['runs', id])}>Open run {shortId(id)}</Link>
    </>
  );
}
