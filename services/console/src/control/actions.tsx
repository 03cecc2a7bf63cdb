import type { DashboardView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field, JsonArea } from '../ui/fields.tsx';
import { shortId } from '../words.ts';
import { Go } from './links.tsx';

export function DashboardAction({
  of,
  action,
}: {
  of: DashboardView;
  action: DashboardView['actions'][number];
}): ReactNode {
  const { id, kind, title, reason, link } = action;
  const perform = (inputs?: RawJson) => api.call('dashboards.perform', { dashboard: of.id, action: id, inputs });
  if (kind === 'resume-workers') {
    const resume = async (): Promise<string> =>
      `Resumed ${((await perform()) as { resumed: readonly string[] }).resumed.join(', ')}.`;
    return (
      <Action
        label={title}
        obstacle={reason}
        question={`Resume the pools of ${of.title}?`}
        confirm="Resume"
        perform={resume}
      />
    );
  }
  if (kind !== 'start')
    return link && !reason ? (
      <Go link={link} from={of.id}>
        {title}
      </Go>
    ) : (
      <span className="faint" title={reason ?? undefined}>
        {title}
      </span>
    );
  const start = async (form: FormData): Promise<string> =>
    `Started run ${shortId(((await perform(new RawJson(textOf(form, 'inputs') ?? '{}'))) as { run: string }).run)}.`;
  return (
    <Action
      label={title}
      look="primary"
      obstacle={reason}
      question={`Start ${of.title}?`}
      confirm="Start"
      perform={start}
    >
      <p>
        This runs <code>{of.start.entryScript}</code>.
      </p>
      <Field label="Inputs" hint="A JSON object; optional">
        {(field) => <JsonArea id={field} name="inputs" placeholder="{ }" />}
      </Field>
    </Action>
  );
}
