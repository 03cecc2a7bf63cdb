import type { OperationView } from '@stepwell/app';
import type { ReactNode } from 'react';
import { pathOf, post } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { shortId } from '../words.ts';
import { Go } from './links.tsx';

export function OperationAction({
  of,
  action,
}: {
  of: OperationView;
  action: OperationView['actions'][number];
}): ReactNode {
  const { id, kind, title, reason, link } = action;
  const path = pathOf(['operations', of.id, 'actions', id]);
  if (kind === 'resume-workers') {
    const resume = async (): Promise<string> =>
      `Resumed ${(await post<{ resumed: string[] }>(path)).resumed.join(', ')}.`;
    return <Action label={title} obstacle={reason} perform={resume} />;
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
    `Started run ${shortId((await post<{ run: string }>(path, `{"inputs":${textOf(form, 'inputs') ?? '{}'}}`)).run)}.`;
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
        {(field) => <textarea id={field} name="inputs" className="mono" placeholder="{ }" />}
      </Field>
    </Action>
  );
}
