import type { InboxEntry } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { api } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { plural } from '../words.ts';

type Entries = readonly [InboxEntry, ...InboxEntry[]];

export const placeOf = ({ step, item }: InboxEntry): string => (item === null ? `${step}` : `${step} [${item}]`);

export function GoOn({ run, plan, message, obstacle }: InboxEntry): ReactNode {
  const perform = async (): Promise<string> => {
    await api.call('runs.replay', { run, inPlace: true, plan: plan ?? undefined });
    return 'The replay goes on.';
  };
  return (
    <Action
      label="Go on in place"
      needs={null}
      obstacle={obstacle}
      question="Go on, although this could repeat an effect?"
      about={plan}
      isExact
      perform={perform}
    >
      <p className="message">{message}</p>
    </Action>
  );
}

/** Decides these approvals of one run, by their ids, and no other. */
export function Decide({ entries }: { entries: Entries }): ReactNode {
  const [first] = entries;
  const { run, kind, obstacle } = first;
  const approvals = entries.map(({ id }) => id);
  const isMany = entries.length > 1;
  const button = (verb: 'approve' | 'reject', label: string, done: string): ReactNode => (
    <Action
      label={isMany ? `${label} these ${entries.length}` : label}
      look={verb === 'reject' ? 'danger' : 'primary'}
      needs={null}
      obstacle={obstacle}
      question={`${label} ${isMany ? plural(entries.length, 'request') : placeOf(first)}?`}
      about={[run, approvals]}
      isExact
      perform={(form) =>
        api.call(`runs.${verb}`, { run, approvals, feedback: textOf(form, 'feedback') }).then(() => done)
      }
    >
      <p className="faint">
        Run {run} of {first.workflow}
      </p>
      <div className="stack typed">
        {entries.map((entry) => (
          <p key={entry.id}>
            {isMany && <strong>{placeOf(entry)}: </strong>}
            {entry.message}
          </p>
        ))}
      </div>
      <Field label={label === 'Answer' ? 'Answer' : 'Feedback (optional)'}>
        {(id) => <textarea id={id} name="feedback" />}
      </Field>
    </Action>
  );
  return (
    <span className="row">
      {kind === 'question' ? button('approve', 'Answer', 'Answered.') : button('approve', 'Approve', 'Approved.')}
      {!obstacle && button('reject', 'Reject', 'Rejected.')}
    </span>
  );
}
