// The buttons that act on all the runs that a filter chooses.
import { UNFINISHED_STATUSES } from '@stepwell/contract/vocabulary';
import { type ReactNode, useState } from 'react';
import { api } from '../api.ts';
import { CancelFields } from '../runs/cancel-selected.tsx';
import { describeFilter, type RunFilter } from '../runs/filter.ts';
import { useCaller } from '../session.tsx';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { Count } from './count.tsx';
import { HowFar, type Reach } from './how-far.tsx';

const UNFINISHED: readonly RunFilter['status'][] = UNFINISHED_STATUSES;

interface Chosen {
  readonly filter: RunFilter;
}

/** Without a workflow in the filter, the service counts the runs of those for which the caller has the role. */
function useOffer(filter: RunFilter) {
  const mayAny = useCaller().grants.some(({ role }) => role !== 'read');
  const needs = filter.workflow === undefined && mayAny ? null : ('run' as const);
  return { needs, workflow: filter.workflow, about: filter, isExact: true };
}

export function FilterActions({ filter }: Chosen): ReactNode {
  const [offer, { status }] = [useOffer(filter), filter];
  const isUnfinished = filter.unfinished || UNFINISHED.includes(status);
  return (
    <>
      {!isUnfinished && (
        <Action
          {...offer}
          label={status ? 'Replay all' : 'Replay all failed'}
          question={`Replay all ${status ?? 'failed'} runs that match?`}
          confirm="Replay"
        >
          <Replaying filter={filter} />
        </Action>
      )}
      {(isUnfinished || !status) && (
        <>
          <Action
            {...offer}
            label={status ? 'Cancel all' : 'Cancel all unfinished'}
            look="danger"
            question={`Cancel all ${status ?? 'unfinished'} runs that match?`}
            confirm="Cancel them"
          >
            <Matching filter={filter} />
            <Count
              action="cancel"
              of={filter}
              send={(stage, form) =>
                api.call('bulks.cancel', { filter, ...stage, reason: form && textOf(form, 'reason') })
              }
            />
            <CancelFields />
          </Action>
          <UpgradeAll filter={filter} />
        </>
      )}
    </>
  );
}

function Matching({ filter }: Chosen): ReactNode {
  return <p className="faint">{describeFilter(filter)}</p>;
}

function Replaying({ filter }: Chosen): ReactNode {
  const [reach, setReach] = useState<Reach>({});
  return (
    <>
      <Matching filter={filter} />
      <Count
        action="replay"
        of={filter}
        send={(stage, form) =>
          api.call('bulks.replay', { filter, ...stage, ...reach, rate: form && Number(form.get('rate')) })
        }
      />
      <p>Each goes on from what failed, together with its parents and children. Finished steps do not run again.</p>
      <HowFar reach={reach} choose={setReach} />
      <Field label="At most this many a second">
        {(id) => (
          <input id={id} name="rate" type="number" min={0.001} max={10_000} step="any" defaultValue={50} required />
        )}
      </Field>
    </>
  );
}

export function UpgradeAll({ filter, label = 'Upgrade all' }: Chosen & { label?: string }): ReactNode {
  return (
    <Action {...useOffer(filter)} label={label} question="Upgrade all unfinished runs that match?" confirm="Upgrade">
      <Matching filter={filter} />
      <Count action="upgrade" of={filter} send={(stage) => api.call('bulks.upgrade', { filter, ...stage })} />
      <p>
        Each goes on from the same step in its workflow’s current file. One that cannot be moved exactly is refused, and
        stays as it is.
      </p>
    </Action>
  );
}
