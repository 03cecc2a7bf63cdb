import type { Reason, RunView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { api, useApi } from '../api.ts';
import { useMay } from '../session.tsx';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { Notice } from '../ui/layout.tsx';
import { RunLink } from '../ui/values.tsx';
import { plural } from '../words.ts';
import { usePart } from './data.ts';

const UNREMARKABLE: readonly Reason['kind'][] = ['running', 'queued', 'ended', 'child'];
const ANSWERABLE: readonly Reason['kind'][] = ['signal', 'pause', 'approval'];

/** With the workflow of the run that waits, where that is known. */
type Wait = Reason & { readonly workflow?: string };

/** Why the run has not ended, with the way to answer each wait beside it. */
export function Why({ run }: { run: RunView }): ReactNode {
  const reasons = usePart(run, 'runs.why').data?.reasons ?? [];
  const notable = reasons.filter(({ kind }) => !UNREMARKABLE.includes(kind));
  // Those of a run that is at work change too quickly to read.
  const isAtWork = reasons.some(({ kind }) => kind === 'running' || kind === 'ended');
  return (notable.length > 0 || isAtWork ? notable : reasons.slice(0, 1)).map((reason) => (
    <Notice key={`${reason.run} ${reason.step} ${reason.kind}`} tone={reason.kind.startsWith('no_') ? 'bad' : 'wait'}>
      <span>
        {reason.run !== run.id && (
          <>
            In <RunLink id={reason.run} />:{' '}
          </>
        )}
        {reason.message}
      </span>
      {ANSWERABLE.includes(reason.kind) && <Remedy reason={reason} shown={run} />}
    </Notice>
  ));
}

/** The run that waits may be a child of another workflow, and then the role for that workflow counts. */
function Remedy({ reason, shown }: { reason: Reason; shown: RunView }): ReactNode {
  const [isOwn, isUnlimited] = [reason.run === shown.id, useMay('run')];
  const child = useApi('runs.summary', isOwn || isUnlimited ? null : { run: reason.run }, false).data;
  const workflow = isOwn ? shown.workflow : child?.workflow;
  if (reason.kind === 'signal') return <Signal run={reason.run} workflow={workflow} name={reason.subject} />;
  return reason.kind === 'pause' ? (
    <GoOn {...reason} workflow={workflow} />
  ) : (
    <Answer {...reason} workflow={workflow} />
  );
}

function GoOn({ run, workflow, message, subject }: Wait): ReactNode {
  const perform = async (): Promise<string> => {
    await api.call('runs.replay', { run, inPlace: true, plan: subject });
    return 'The replay goes on.';
  };
  return (
    <Action
      label="Go on in place"
      workflow={workflow}
      question="Go on, although this could repeat an effect?"
      perform={perform}
    >
      <p className="message">{message}</p>
    </Action>
  );
}

function Answer({ run, workflow, step, subject, wantsText, count = 1 }: Wait): ReactNode {
  const answer = (verb: 'approve' | 'reject', done: string) => async (form: FormData) => {
    const item = textOf(form, 'item');
    await api.call(`runs.${verb}`, { run, step, item, all: count > 1 && !item, feedback: textOf(form, 'feedback') });
    return done;
  };
  const what = count > 1 ? `${step} for ${plural(count, 'item')}` : step;
  const fields = (
    <>
      <p className="message">{subject}</p>
      {count > 1 && (
        <Field
          label="Only the item with this name"
          hint="Its path as listed, such as south/0, or its id, such as id:17. Empty is all of them. The message above is the first one's; the others' may differ."
        >
          {(id) => <input id={id} name="item" />}
        </Field>
      )}
      <Field label={wantsText ? 'Answer' : 'Feedback (optional)'}>{(id) => <textarea id={id} name="feedback" />}</Field>
    </>
  );
  const label = wantsText ? 'Answer' : 'Approve';
  return (
    <span className="row">
      <Action
        label={label}
        workflow={workflow}
        look="primary"
        question={`${label} ${what}?`}
        perform={answer('approve', wantsText ? 'Answered.' : 'Approved.')}
      >
        {fields}
      </Action>
      <Action
        label="Reject"
        workflow={workflow}
        look="danger"
        question={`Reject ${what}?`}
        perform={answer('reject', 'Rejected.')}
      >
        {fields}
      </Action>
    </span>
  );
}

export function Signal({ run, workflow, name }: { run: string; workflow?: string; name?: string }): ReactNode {
  const perform = async (form: FormData): Promise<string> => {
    await api.call('runs.signal', {
      run,
      name: textOf(form, 'name') ?? '',
      payload: new RawJson(textOf(form, 'payload') ?? null),
    });
    return 'The signal is stored.';
  };
  return (
    <Action
      label={name ? 'Send it' : 'Signal'}
      workflow={workflow}
      question="Send a signal"
      confirm="Send"
      perform={perform}
    >
      <Field label="Name">{(id) => <input id={id} name="name" defaultValue={name} required />}</Field>
      <Field label="Payload" hint="JSON; empty is null">
        {(id) => <textarea id={id} name="payload" className="mono" />}
      </Field>
    </Action>
  );
}
