import type { Row } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { pathOf, usePages } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Brief, RunLink } from '../ui/values.tsx';
import { count, plural } from '../words.ts';
import { LeftOut, useGrowingLimit } from './left-out.tsx';
import { toItems } from './links.ts';

type Entry = Row<'attention.list'>;

const KINDS: Readonly<Record<Entry['kind'], { state: string; noun: string }>> = {
  expired_claim: { state: 'interrupted', noun: 'interrupted step' },
  dead_item: { state: 'dead', noun: 'dead item' },
  due_retry: { state: 'retry_ready', noun: 'waiting step' },
  failed_run: { state: 'failed', noun: 'failed run' },
};

const placeOf = ({ kind, run, at, cause }: Entry): string =>
  kind === 'dead_item' ? toItems(run, { stage: at, cause, state: 'dead' }) : pathOf(['runs', run]);

function unlisted(entries: readonly Entry[]): string[] {
  return Object.entries(KINDS).flatMap(([kind, { noun }]) => {
    const own = entries.filter((entry) => entry.kind === kind);
    const rest = own.reduce((left, entry) => left - entry.count, own[0]?.total ?? 0);
    return rest > 0 ? plural(rest, noun) : [];
  });
}

export function Attention({ workflow }: { workflow?: string }): ReactNode {
  const [limit, more] = useGrowingLimit(10);
  const entries = usePages('attention.list', { workflow, limit });
  const rest = unlisted(entries.data ?? []);
  return (
    <Card title="Needs attention">
      <PagedTable
        pages={entries}
        empty="No item or run needs a person."
        columns={[
          { title: 'Run', cell: (one) => <RunLink id={one.run} href={placeOf(one)} /> },
          { title: 'Workflow', cell: (one) => <Brief of={one.workflow} /> },
          { title: 'State', cell: ({ kind }) => <Badge state={KINDS[kind].state} /> },
          { title: 'Items', look: 'number', cell: (one) => one.kind !== 'failed_run' && count(one.count) },
          { title: 'At', cell: ({ at }) => at },
          { title: 'Cause', look: 'wide', cell: ({ cause }) => <Brief of={cause ?? ''} /> },
        ]}
      />
      {rest.length > 0 && <LeftOut what={rest.join(', ')} more={more} />}
    </Card>
  );
}
