import type { Row } from '@stepwell/sdk/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { useMay } from '../session.tsx';
import { useQueryParams } from '../ui/address.ts';
import { DraftInput, Field } from '../ui/fields.tsx';
import { Card, Page } from '../ui/layout.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { Brief, Details, RunLink } from '../ui/values.tsx';
import { TIME_ZONE } from '../words.ts';

type Entry = Row<'audit.list'>;

const FILTERS = [
  { name: 'actor', label: 'Actor', example: 'A whole name' },
  { name: 'action', label: 'Action', example: 'cancel' },
  { name: 'workflow', label: 'Workflow', example: 'A whole name' },
  { name: 'subject', label: 'Subject', example: "A run's id, or a name" },
  { name: 'since', label: 'Since', example: '2h, or 2026-03-01' },
  { name: 'until', label: 'Until', example: '2026-03-01 14:00' },
];

const ON_RUNS = [
  'start',
  'cancel',
  'replay',
  'fork',
  'approve',
  'reject',
  'signal',
  'cancel items',
  'dead-letter items',
];

const COLUMNS: readonly Column<Entry>[] = [
  { title: 'When', cell: ({ at }) => <Time at={at} /> },
  { title: 'Actor', cell: ({ actor }) => <Brief of={actor} /> },
  { title: 'Action', cell: ({ action }) => action },
  {
    title: 'Workflow',
    cell: ({ workflow }) => workflow && <Link href={pathOf(['workflows', workflow])}>{workflow}</Link>,
  },
  {
    title: 'Subject',
    cell: ({ action, subject }) => (ON_RUNS.includes(action) ? <RunLink id={subject} /> : <Brief of={subject} />),
  },
  { title: 'Details', look: 'wide', cell: ({ details }) => <Details of={details} /> },
];

export function AuditPage(): ReactNode {
  const [params, change] = useQueryParams();
  const filter = Object.fromEntries(FILTERS.map(({ name }) => [name, params[name]]));
  const pages = usePages('audit.list', { ...filter, zone: TIME_ZONE });
  const seesAll = useMay('admin');
  return (
    <Page title="Audit">
      <form
        className="filters"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          change(Object.fromEntries(FILTERS.map(({ name }) => [name, String(form.get(name)).trim()])));
        }}
      >
        {FILTERS.map(({ name, label, example }) => (
          <Field key={name} label={label}>
            {(id) => <DraftInput id={id} name={name} size={16} settled={filter[name] ?? ''} placeholder={example} />}
          </Field>
        ))}
        <button type="submit">Filter</button>
      </form>
      <Card>
        <PagedTable
          pages={pages}
          columns={COLUMNS}
          keyOf={({ id }) => id}
          empty={
            Object.values(filter).some(Boolean) ? (
              <>
                No entry matches. <Link href="/audit">Show all entries</Link>
              </>
            ) : (
              'There is no entry yet.'
            )
          }
        />
      </Card>
      {!seesAll && (
        <p className="faint">
          Other people's entries that belong to no workflow, or to several, are shown only to an admin without a limit.
        </p>
      )}
    </Page>
  );
}
