import { ROLES, type Role } from '@stepwell/contract/vocabulary';
import type { Row } from '@stepwell/sdk/client';
import type { ReactElement, ReactNode } from 'react';
import { api, useList } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Badge } from '../ui/badge.tsx';
import { Field } from '../ui/fields.tsx';
import { Card } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time, useNow } from '../ui/time.tsx';
import { Brief, Value } from '../ui/values.tsx';
import { TIME_ZONE } from '../words.ts';

type Token = Row<'tokens.list'>;

function Expiry({ at }: { at: string }): ReactNode {
  return (
    <>
      {Date.parse(at) <= useNow() && <Badge state="expired" />} <Time at={at} />
    </>
  );
}

function Revoke({ name, createdAt }: Token): ReactNode {
  const perform = (): Promise<string> => api.call('tokens.revoke', { name, createdAt }).then(() => `Revoked ${name}.`);
  return (
    <Action
      label="Revoke"
      look="danger"
      needs="admin"
      question={`Revoke the token ${name}?`}
      about={createdAt}
      perform={perform}
    >
      <p>It stops working at once, and so do the sign-ins that were made with it.</p>
    </Action>
  );
}

const COLUMNS: readonly Column<Token>[] = [
  { title: 'Name', cell: ({ name }) => name },
  { title: 'Role', cell: ({ role }) => role },
  { title: 'Workflows', look: 'wide', cell: ({ workflows }) => <Brief of={workflows?.join(', ') ?? 'all'} /> },
  { title: 'Made', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: 'Expires', look: 'number', cell: ({ expiresAt }) => (expiresAt ? <Expiry at={expiresAt} /> : 'never') },
  { title: '', look: 'number', cell: (token) => <Revoke {...token} /> },
];

async function create(form: FormData): Promise<ReactElement> {
  const globs = textOf(form, 'workflows')
    ?.split('\n')
    .map((glob) => glob.trim())
    .filter(Boolean);
  const { name, token } = await api.call('tokens.create', {
    name: textOf(form, 'name')?.trim() ?? '',
    role: textOf(form, 'role') as Role,
    workflows: globs?.length ? globs : undefined,
    expires: textOf(form, 'expires')?.trim(),
    zone: TIME_ZONE,
    replace: false,
  });
  return (
    <>
      <p>This is the token {name}. Copy it now, because it is not shown again.</p>
      <Value of={token} />
    </>
  );
}

function NewToken(): ReactNode {
  return (
    <Action label="New token" look="primary" needs="admin" question="New token" confirm="Create" perform={create}>
      <Field label="Name" hint="Of the program or the person that will hold it">
        {(id) => <input id={id} name="name" required />}
      </Field>
      <Field label="Role">
        {(id) => (
          <select id={id} name="role">
            {ROLES.map((role) => (
              <option key={role}>{role}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="Workflows" hint="A name or a glob such as billing-* on each line. Empty is all.">
        {(id) => <textarea id={id} name="workflows" />}
      </Field>
      <Field label="Expires" hint="A duration such as 90d, or its last date. Empty is never.">
        {(id) => <input id={id} name="expires" />}
      </Field>
    </Action>
  );
}

export function Tokens(): ReactNode {
  const tokens = useList('tokens.list', {});
  return (
    <Card title="Tokens" actions={<NewToken />}>
      <PagedTable
        pages={tokens}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty="There is no token but the service's own."
      />
    </Card>
  );
}
