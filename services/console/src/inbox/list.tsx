import type { InboxEntry } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { type Pages, usePages } from '../api.ts';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { More } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink } from '../ui/values.tsx';
import { Decide, GoOn, placeOf } from './decide.tsx';

const PAGE_IN_RUN = 20;

/** Each with its whole question and its own buttons. Each names its run, unless that is `here`. */
export function Entries({
  pages,
  here,
  empty,
}: {
  pages: Pages<InboxEntry>;
  here?: string;
  empty?: ReactNode;
}): ReactNode {
  return (
    <>
      <Loaded from={pages}>
        {(entries) =>
          entries.length === 0 ? (
            empty && !pages.more && <Empty>{empty}</Empty>
          ) : (
            <ul className="wait-list">
              {entries.map((entry) => (
                <Entry key={`${entry.run} ${entry.id}`} entry={entry} hasRun={entry.run !== here} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More pages={pages} />
    </>
  );
}

function Entry({ entry, hasRun }: { entry: InboxEntry; hasRun: boolean }): ReactNode {
  const { kind, run, workflow, message, since, until, deciders, obstacle } = entry;
  return (
    <li>
      <div className="stack">
        <p className="typed">{message || 'It asks for an approval, with no message.'}</p>
        <p className="faint">
          {hasRun && (
            <>
              Run <RunLink id={run} /> of {workflow} ·{' '}
            </>
          )}
          {placeOf(entry)} · since <Time at={since} />
          {until && (
            <>
              {' '}
              · times out at <Time at={until} />
            </>
          )}
        </p>
        {deciders && !obstacle && <p className="faint">{deciders}</p>}
      </div>
      {kind === 'pause' ? <GoOn {...entry} /> : <Decide entries={[entry]} />}
    </li>
  );
}

/** What a run and its children ask of anyone. Those of its own approvals that are in sight can be decided together. */
export function AskedIn({ run }: { run: string }): ReactNode {
  const pages = usePages('inbox.list', { run, everyone: true, limit: PAGE_IN_RUN });
  const [first, ...others] =
    pages.data?.filter((one) => one.run === run && one.kind === 'approval' && !one.obstacle) ?? [];
  return (
    Boolean(pages.data?.length || pages.error) && (
      <Card
        title="Waiting for a person"
        actions={first && others.length > 0 && <Decide entries={[first, ...others]} />}
      >
        <Entries pages={pages} here={run} />
      </Card>
    )
  );
}
