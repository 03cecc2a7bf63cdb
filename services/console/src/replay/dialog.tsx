import type { RunView } from '@stepwell/app';
import { type ReactNode, useEffect, useState } from 'react';
import { ApiError, pathOf, post } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';
import { Loaded } from '../ui/layout.tsx';
import { Correction, ModeChoice } from './options.tsx';
import { Plan } from './plan.tsx';
import { bodyOf, type Filter, faultOf, type Mode, type Options, usePlan } from './request.ts';

interface Subject {
  readonly run: RunView;
  readonly filter?: Filter;
  /** The steps that failed items can go back to. */
  readonly steps: readonly string[];
  /** The one that is chosen at first. */
  readonly mode?: Mode;
}

/** Shows what a replay would run, and starts only that: the service refuses it if the plan has since grown. */
export function Replay({ label, question, ...subject }: Subject & { label: string; question: string }): ReactNode {
  const { run, filter, mode } = subject;
  const [plannedBody, setPlannedBody] = useState<string>();
  if (run.takenOverBy) return null;
  return (
    <Action
      label={label}
      look={filter || mode ? undefined : 'primary'}
      question={question}
      confirm="Replay"
      perform={() => post(pathOf(['runs', run.id, 'replay']), plannedBody).then(() => 'The replay has begun.')}
      obstacle={!run.finishedAt && 'A run can be replayed once it has ended.'}
      isReady={plannedBody !== undefined}
    >
      <Form {...subject} onPlanned={setPlannedBody} />
    </Action>
  );
}

/** `onPlanned` is given a request's body only while the plan in sight is that request's own, and can be run. */
function Form({ run, filter, steps, mode, onPlanned }: Subject & { onPlanned(body?: string): void }): ReactNode {
  const [options, setOptions] = useState<Options>({ mode, rewind: '', inPlace: false, variable: '', valueJson: '' });
  const change = (part: Partial<Options>): void => setOptions({ ...options, ...part });
  const fault = faultOf(options);
  const { plan, error, isCurrent } = usePlan(run.id, fault ? null : bodyOf(filter, options, { dryRun: true }));
  const isRefused = isCurrent && !options.mode && error instanceof ApiError && error.status === 409;
  const alone = usePlan(run.id, isRefused ? bodyOf(filter, { ...options, mode: 'itemsOnly' }, { dryRun: true }) : null);
  const body = isCurrent && plan && !plan.obstacle ? bodyOf(filter, options, { plan: plan.id }) : undefined;
  useEffect(() => {
    onPlanned(body);
    return () => onPlanned(undefined);
  }, [body, onPlanned]);

  return (
    <>
      <section className="plan" aria-label="Plan" aria-busy={!isCurrent}>
        <Loaded from={{ data: plan, error }}>{(shown) => <Plan plan={shown} />}</Loaded>
      </section>
      <ModeChoice
        plan={plan}
        isForItemsOnly={alone.isCurrent && alone.plan !== undefined}
        options={options}
        change={change}
      />
      {filter?.items?.length === 1 && <Correction fault={fault} options={options} change={change} />}
      <Field label="Start again at">
        {(id) => (
          <select id={id} value={options.rewind} onChange={({ target }) => change({ rewind: target.value })}>
            <option value="">The step that failed</option>
            {steps.map((path) => (
              <option key={path}>{path}</option>
            ))}
          </select>
        )}
      </Field>
      <label className="option">
        <input
          type="checkbox"
          checked={options.inPlace}
          onChange={({ target }) => change({ inPlace: target.checked })}
        />
        Replay in place, even if an “except” or “finally” has undone earlier work
      </label>
    </>
  );
}
