import type { PauseView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, pathOf, useList } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Badge } from '../ui/badge.tsx';
import { Field } from '../ui/fields.tsx';
import { Notice } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';

interface Pauses {
  /** It stops the workflow's runs. */
  readonly whole?: PauseView;
  /** It stops only the ticks. A workflow can have both. */
  readonly ofSchedule?: PauseView;
}

/** Gives the pauses of any workflow, from one request. */
export function usePauses(): (workflow: string) => Pauses {
  const all = useList('pauses.list', {}).data ?? [];
  return (workflow) => ({
    whole: all.find((pause) => pause.workflow === workflow && !pause.schedule),
    ofSchedule: all.find((pause) => pause.workflow === workflow && pause.schedule),
  });
}

export function PauseBadge({ whole, ofSchedule }: Pauses): ReactNode {
  return (whole || ofSchedule) && <Badge state={whole ? 'paused' : 'schedule_paused'} />;
}

/** Those of one workflow, each with the way to end it, or else those of all or of some, each with a link. */
export function PauseNotices({ of, among }: { of?: string; among?: readonly string[] }): ReactNode {
  const { data = [], error } = useList('pauses.list', {});
  const shown = data.filter(({ workflow }) => (of ?? workflow) === workflow && (among?.includes(workflow) ?? true));
  return (
    <>
      {error && <Notice tone="bad">The pauses cannot be read: {error.message}</Notice>}
      {shown.map(({ workflow, schedule, by, at, reason }) => (
        <Notice key={`${schedule} ${workflow}`} tone="wait">
          <span>
            {by} paused {schedule && 'the schedule of '}
            {of ? 'this workflow' : <Link href={pathOf(['workflows', workflow])}>{workflow}</Link>} at <Time at={at} />:{' '}
            <strong>{reason}</strong>
            {of &&
              (schedule
                ? '\nIts ticks start no runs.'
                : '\nNew runs wait as queued, and those under way stop before their next effect.')}
          </span>
          {of && (
            <span className="row">
              <Unpause workflow={workflow} schedule={schedule} />
            </span>
          )}
        </Notice>
      ))}
    </>
  );
}

function Unpause({ workflow, schedule }: Pick<PauseView, 'workflow' | 'schedule'>): ReactNode {
  const { whole, ofSchedule } = usePauses()(workflow);
  const ended = (schedule ? [ofSchedule] : [whole, ofSchedule]).filter((pause) => pause !== undefined);
  const hasBoth = ended.length > 1;
  const what = schedule ? `the schedule of ${workflow}` : workflow;
  const perform = (): Promise<string> =>
    api.call('workflows.unpause', { workflow, schedule, seen: ended }).then(() => `Unpaused ${what}.`);
  return (
    <Action
      label={schedule ? 'Unpause the schedule' : 'Unpause'}
      workflow={workflow}
      question={`Unpause ${what}?`}
      confirm="Unpause"
      about={ended}
      perform={perform}
    >
      {ended.map(({ schedule: isOfSchedule, by, reason }) => (
        <p key={String(isOfSchedule)} className="typed">
          {by} paused {isOfSchedule ? 'its schedule' : 'it'}: <strong>{reason}</strong>
        </p>
      ))}
      {!schedule && <p>Its waiting runs go on.{hasBoth && ' This also ends the pause of its schedule.'}</p>}
      {(schedule || hasBoth) && <p>The schedule’s “catchup” says which of the missed ticks still fire.</p>}
    </Action>
  );
}

export function Pause({ workflow, label = 'Pause' }: { workflow: string; label?: string }): ReactNode {
  if (usePauses()(workflow).whole) return null;
  const perform = async (form: FormData): Promise<string> => {
    const schedule = form.has('schedule');
    await api.call('workflows.pause', { workflow, reason: textOf(form, 'reason') ?? '', schedule });
    return `Paused ${schedule ? 'the schedule of ' : ''}${workflow}.`;
  };
  return (
    <Action label={label} confirm="Pause" workflow={workflow} question={`Pause ${workflow}?`} perform={perform}>
      <p>New runs wait as queued, and those under way stop before their next effect. Nothing is lost.</p>
      <Field label="Reason">{(id) => <input id={id} name="reason" required />}</Field>
      <ScheduleOnly workflow={workflow} />
    </Action>
  );
}

/** For a row of a list: whichever of the two applies. */
export function PauseOrUnpause({ workflow }: { workflow: string }): ReactNode {
  return usePauses()(workflow).whole ? <Unpause workflow={workflow} schedule={false} /> : <Pause workflow={workflow} />;
}

export const useHasSchedule = (workflow: string): boolean =>
  useList('triggers.list', { workflow }).data?.some(({ kind }) => kind === 'cron') ?? false;

function ScheduleOnly({ workflow }: { workflow: string }): ReactNode {
  return (
    useHasSchedule(workflow) && (
      <label className="option">
        <input type="checkbox" name="schedule" />
        Pause only the schedule: its ticks start no runs, and all else goes on
      </label>
    )
  );
}
