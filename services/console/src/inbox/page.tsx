import type { ReactNode } from 'react';
import { useApi, usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Card, Page } from '../ui/layout.tsx';
import { Entries } from './list.tsx';

const COUNTED = 9;

export function InboxCount(): ReactNode {
  const { data = [], next } = useApi('inbox.list', { limit: COUNTED }).data ?? {};
  return (
    data.length > 0 && (
      <span className="badge wait">
        {data.length}
        {next && '+'}
      </span>
    )
  );
}

export function InboxPage(): ReactNode {
  const [{ everyone }, change] = useQueryParams();
  const pages = usePages('inbox.list', { everyone: Boolean(everyone) });
  return (
    <Page title="Inbox">
      <label className="option">
        <input
          type="checkbox"
          checked={Boolean(everyone)}
          onChange={({ target }) => change({ everyone: target.checked ? 'yes' : '' })}
        />
        Also show what only others may decide
      </label>
      <Card>
        <Entries pages={pages} empty={everyone ? 'Nothing waits for a person.' : 'Nothing waits for you.'} />
      </Card>
    </Page>
  );
}
