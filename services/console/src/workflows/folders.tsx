import type { Folder } from '@stepwell/language';
import type { ReactNode } from 'react';
import { api, useApi, useList } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Badge } from '../ui/badge.tsx';
import { Field } from '../ui/fields.tsx';
import { Card, Loaded } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';
import { plural } from '../words.ts';

export function SwitchTo({ name, active }: { name: string | null; active: string | null }): ReactNode {
  const perform = async (): Promise<string> => {
    const now = await api.call('folders.switch', { name, from: active ?? '' });
    return now.active ? `${now.active} is active.` : 'No workflow is active.';
  };
  return (
    <Action
      label={name ? 'Make active' : 'Deactivate'}
      needs="admin"
      question={name ? `Switch to ${name}?` : `Deactivate ${active}?`}
      about={active}
      perform={perform}
    >
      <p>
        {active && `The triggers and pools of ${active} stop, on every worker; its items in progress finish. `}
        {name && `The triggers and pools of ${name} start.`}
      </p>
    </Action>
  );
}

function contentsOf({ scriptCount, hasEvents, hasWorkers, hasTools, hasViews }: Folder): string {
  return [
    scriptCount > 0 && plural(scriptCount, 'script'),
    hasEvents && 'triggers',
    hasWorkers && 'pools',
    hasTools && 'tools',
    hasViews && 'views',
  ]
    .filter(Boolean)
    .join(', ');
}

export function Folders(): ReactNode {
  return (
    <Card title="Folders">
      <Loaded from={useApi('folders.list', {})}>
        {({ active, data }) => (
          <Table
            rows={data}
            keyOf={({ name }) => name}
            empty="There is no folder under workflows/. New Workflow makes one."
            columns={[
              { title: 'Folder', cell: ({ name }) => name },
              {
                title: 'State',
                cell: ({ name, enabled }) => (
                  <Badge state={name === active ? 'active' : enabled ? 'inactive' : 'disabled'} />
                ),
              },
              { title: 'Summary', look: 'wide', cell: ({ summary }) => summary },
              { title: 'Has', cell: contentsOf },
              {
                title: '',
                look: 'number',
                cell: ({ name, enabled }) =>
                  enabled && <SwitchTo name={name === active ? null : name} active={active} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function NewWorkflow(): ReactNode {
  const templates = useList('folders.templates', {}, false).data ?? [];
  const perform = async (form: FormData): Promise<string> => {
    const made = await api.call('folders.create', {
      name: textOf(form, 'name') ?? '',
      template: textOf(form, 'template'),
    });
    return `Made workflows/${made.name}, with ${plural(made.files.length, 'file')}.`;
  };
  return (
    <Action
      label="New Workflow"
      look="primary"
      needs="admin"
      question="New Workflow"
      confirm="Create"
      perform={perform}
    >
      <Field label="Name" hint="Of its folder under workflows/">
        {(id) => <input id={id} name="name" required />}
      </Field>
      {templates.map(({ name, summary }, at) => (
        <label key={name} className="option">
          <input type="radio" name="template" value={name} defaultChecked={at === 0} />
          <span>
            <strong>{name}</strong> <span className="faint">{summary}</span>
          </span>
        </label>
      ))}
    </Action>
  );
}
