import type { DashboardView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactElement, ReactNode } from 'react';
import { api } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field, JsonArea } from '../ui/fields.tsx';
import { Go } from './links.tsx';
import { Started } from './started.tsx';

export function DashboardAction({
  of,
  action,
}: {
  of: DashboardView;
  action: DashboardView['actions'][number];
}): ReactNode {
  const { id, kind, title, reason, link, pools } = action;
  const named = { dashboard: of.id, action: id };
  if (kind === 'resume-workers') {
    const resume = async (): Promise<string> => {
      const answer = await api.call('dashboards.perform', { ...named, pools: [...pools] });
      return `Resumed ${(answer as { resumed: readonly string[] }).resumed.join(', ')}.`;
    };
    return (
      <Action
        label={title}
        obstacle={reason}
        question={`Resume the pools of ${of.title}?`}
        about={pools}
        isExact
        confirm="Resume"
        perform={resume}
      >
        <p>This resumes {pools.join(', ')}.</p>
      </Action>
    );
  }
  if (kind !== 'start')
    return link && !reason ? (
      <Go link={link} from={of.id}>
        {title}
      </Go>
    ) : (
      <span className="faint">
        {title}: {reason}
      </span>
    );
  const entryScript = of.start.entryScript ?? undefined;
  const start = async (form: FormData): Promise<ReactElement> => {
    const inputs = new RawJson(textOf(form, 'inputs') ?? '{}');
    const answer = await api.call('dashboards.perform', { ...named, entryScript, inputs });
    return <Started id={(answer as { run: string }).run} />;
  };
  return (
    <Action
      label={title}
      look="primary"
      obstacle={reason}
      question={`Start ${of.title}?`}
      about={[of.id, entryScript]}
      confirm="Start"
      perform={start}
    >
      <p>
        This runs <code>{entryScript}</code>.
      </p>
      <Field label="Inputs" hint="A JSON object; optional">
        {(field) => <JsonArea id={field} name="inputs" placeholder="{ }" />}
      </Field>
    </Action>
  );
}
