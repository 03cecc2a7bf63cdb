import type { RunView } from '@stepwell/contract';
import { StepwellError } from '@stepwell/sdk/errors';
import { type ReactNode, useState } from 'react';
import { api } from '../api.ts';
import { Action } from '../ui/action.tsx';
import { useConfirm } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';
import { Loaded } from '../ui/layout.tsx';
import { Correction, ModeChoice } from './options.tsx';
import { Plan } from './plan.tsx';
import { type Filter, faultOf, inputOf, type Mode, type Options, usePlan } from './request.ts';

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
  if (run.takenOverBy) return null;
  return (
    <Action
      label={label}
      workflow={run.workflow}
      look={filter || mode ? undefined : 'primary'}
      question={question}
      confirm="Replay"
      about={[run.id, filter, run.finishedAt]}
      obstacle={!run.finishedAt && 'A run can be replayed once it has ended.'}
      isExact
    >
      <Form {...subject} />
    </Action>
  );
}

/** It can be confirmed only while the plan in sight is that of the chosen options, and can be run. */
function Form({ run, filter, steps, mode }: Subject): ReactNode {
  const [options, setOptions] = useState<Options>({ mode, rewind: '', inPlace: false, variable: '', valueJson: '' });
  const change = (part: Partial<Options>): void => setOptions({ ...options, ...part });
  const input = inputOf(run.id, filter, options);
  const fault = faultOf(options);
  const { plan, error, isCurrent } = usePlan(fault ? null : input);
  const isRefused = isCurrent && !options.mode && error instanceof StepwellError && error.status === 409;
  const alone = usePlan(isRefused ? { ...input, itemsOnly: true } : null);
  const planned = isCurrent && plan && !plan.obstacle ? { ...input, plan: plan.id } : undefined;
  useConfirm(planned && (() => api.call('runs.replay', planned).then(() => 'The replay has begun.')));

  return (
    <>
      <section className="plan" aria-label="Plan" aria-busy={!isCurrent} tabIndex={0}>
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
