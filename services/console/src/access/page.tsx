import type { Row } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { api, usePages } from '../api.ts';
import { useMay } from '../session.tsx';
import { Action } from '../ui/action.tsx';
import { Card, Empty, Page } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief } from '../ui/values.tsx';
import { Tokens } from './tokens.tsx';

function End({ id, name, createdAt }: Row<'signIns.list'>): ReactNode {
  const perform = (): Promise<string> => api.call('signIns.revoke', { id }).then(() => 'The sign-in has ended.');
  return (
    <Action
      label="End"
      look="danger"
      needs="admin"
      question={`End this sign-in of ${name}?`}
      about={id}
      isExact
      perform={perform}
    >
      <p>
        It began at <Time at={createdAt} />. They can sign in again.
      </p>
    </Action>
  );
}

function SignIns(): ReactNode {
  return (
    <Card title="Sign-ins">
      <PagedTable
        pages={usePages('signIns.list', {})}
        keyOf={({ id }) => id}
        empty="Nobody is signed in."
        columns={[
          { title: 'Who', cell: ({ name }) => <Brief of={name} /> },
          { title: 'Groups', look: 'wide', cell: ({ groups }) => <Brief of={groups.join(', ')} /> },
          { title: 'Began', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: 'Ends', look: 'number', cell: ({ expiresAt }) => <Time at={expiresAt} /> },
          { title: '', look: 'number', cell: (signIn) => <End {...signIn} /> },
        ]}
      />
    </Card>
  );
}

export function AccessPage(): ReactNode {
  return (
    <Page title="Access">
      {useMay('admin') ? (
        <>
          <Tokens />
          <SignIns />
        </>
      ) : (
        <Empty>Tokens and sign-ins need the role “admin” for all workflows.</Empty>
      )}
    </Page>
  );
}
