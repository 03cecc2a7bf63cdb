import type { ReactNode } from 'react';
import { useApi } from '../api.ts';
import { useLimit } from '../session.tsx';
import { Page, Tabs } from '../ui/layout.tsx';
import { Entities } from './entities.tsx';
import { ItemsOfRuns } from './runs.tsx';
import { Tracked } from './tracked.tsx';

export function LedgerPage(): ReactNode {
  const isLimited = useLimit() !== undefined;
  const { data, isPending } = useApi('tracking.items', isLimited ? null : { limit: 1 }, false);
  return (
    <Page title="Ledger">
      {isLimited && <ItemsOfRuns />}
      {!isPending && (
        <Tabs
          of={{ Workflows: <ItemsOfRuns />, Scripts: <Tracked />, Entities: <Entities /> }}
          usual={data?.data.length ? 'Scripts' : 'Workflows'}
          isApart
        />
      )}
    </Page>
  );
}
