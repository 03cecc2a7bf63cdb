import type { Reason, RunView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { api, useApi } from '../api.ts';
import { AskedIn } from '../inbox/list.tsx';
import { useMay } from '../session.tsx';
import { Action, textOf } from '../ui/action.tsx';
import { Field, JsonArea } from '../ui/fields.tsx';
import { Notice } from '../ui/layout.tsx';
import { WithTimes } from '../ui/time.tsx';
import { RunLink } from '../ui/values.tsx';
import { usePart } from './data.ts';

const UNREMARKABLE: readonly Reason['kind'][] = ['running', 'queued', 'ended', 'child'];

/** Why the run has not ended, with the way to answer each wait beside it. */
export function Why({ run }: { run: RunView }): ReactNode {
  const reasons = usePart(run, 'runs.why').data?.reasons ?? [];
  const notable = reasons.filter(({ kind }) => !UNREMARKABLE.includes(kind));
  // Those of a run that is at work change too quickly to read.
  const isAtWork = reasons.some(({ kind }) => kind === 'running' || kind === 'ended');
  const shown = notable.length > 0 || isAtWork ? notable : reasons.slice(0, 1);
  // A pause holds a whole family, so it may be in a run that is not below this one.
  const isListed = (reason: Reason): boolean =>
    reason.kind === 'approval' || (reason.kind === 'pause' && (!run.parent || reason.run === run.id));
  return (
    <>
      <AskedIn run={run.id} />
      {shown
        .filter((reason) => !isListed(reason))
        .map((reason) => (
          <Notice
            key={`${reason.run} ${reason.step} ${reason.kind}`}
            tone={reason.kind.startsWith('no_') ? 'bad' : 'wait'}
          >
            <span>
              {reason.run !== run.id && (
                <>
                  In <RunLink id={reason.run} />:{' '}
                </>
              )}
              <WithTimes text={reason.message} />
            </span>
            {reason.kind === 'signal' && <Awaited reason={reason} shown={run} />}
          </Notice>
        ))}
    </>
  );
}

/** The run that waits may be a child of another workflow, and then the role for that workflow counts. */
function Awaited({ reason, shown }: { reason: Reason; shown: RunView }): ReactNode {
  const [isOwn, isUnlimited] = [reason.run === shown.id, useMay('run')];
  const child = useApi('runs.summary', isOwn || isUnlimited ? null : { run: reason.run }, false).data;
  return <Signal run={reason.run} workflow={isOwn ? shown.workflow : child?.workflow} name={reason.subject} />;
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
      about={[run, name]}
      confirm="Send"
      perform={perform}
    >
      <Field label="Name">{(id) => <input id={id} name="name" defaultValue={name} required />}</Field>
      <Field label="Payload" hint="JSON; empty is null">
        {(id) => <JsonArea id={id} name="payload" />}
      </Field>
    </Action>
  );
}
