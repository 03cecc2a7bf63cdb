import type { RunView } from '@stepwell/ledger';
import type { ReactNode } from 'react';
import { pathOf, post } from '../api.ts';
import { Action, textOf } from '../ui/action.tsx';
import { Field } from '../ui/fields.tsx';

interface ReplayProps {
  readonly run: RunView;
  readonly label: string;
  readonly question: string;
  readonly filter?: { readonly stage?: string; readonly cause?: string; readonly items?: readonly string[] };
  /** The steps that failed items can go back to. */
  readonly steps: readonly string[];
}

export function Replay({ run, label, question, filter, steps }: ReplayProps): ReactNode {
  const perform = async (form: FormData): Promise<string> => {
    await post(pathOf(['runs', run.id, 'replay']), {
      ...filter,
      rewind: textOf(form, 'rewind'),
      inPlace: form.has('inPlace') || undefined,
    });
    return 'The replay has begun.';
  };
  return (
    <Action
      label={label}
      look={filter ? undefined : 'primary'}
      question={question}
      confirm="Replay"
      perform={perform}
      obstacle={!run.finishedAt && 'A run can be replayed once it has ended.'}
    >
      <p>Steps that have finished do not run again.</p>
      <Field label="Start again at">
        {(id) => (
          <select id={id} name="rewind">
            <option value="">The step that failed</option>
            {steps.map((path) => (
              <option key={path}>{path}</option>
            ))}
          </select>
        )}
      </Field>
      <label className="row">
        <input type="checkbox" name="inPlace" /> Even if an “except” or “finally” has undone earlier work
      </label>
    </Action>
  );
}
