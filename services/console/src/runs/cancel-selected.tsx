import type { RunView } from '@stepwell/contract';
import { parentsFirst } from '@stepwell/contract/families';
import { type ReactNode, useState } from 'react';
import { api } from '../api.ts';
import { textOf } from '../ui/action.tsx';
import { useConfirm } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';
import { RunLine } from './columns.tsx';
import { type Answers, outcomeOf, refusalIn } from './sending.tsx';

const MAX_IDS = 100;

export function CancelFields(): ReactNode {
  return (
    <>
      <p>Their running steps and child runs are stopped. Their “finally” steps still run.</p>
      <Field label="Reason (optional)">{(id) => <input id={id} name="reason" />}</Field>
    </>
  );
}

export function CancelSelected({ runs, onSent }: { runs: readonly RunView[]; onSent(): void }): ReactNode {
  const [answers] = useState<Answers>(new Map());
  const sendAll = async (reason: string | undefined): Promise<void> => {
    const unsent = parentsFirst(runs).flatMap(({ id }) => (answers.has(id) ? [] : id));
    while (unsent.length > 0) {
      const ids = unsent.splice(0, MAX_IDS);
      const outcomes = await api.call('runs.cancelMany', { runs: ids, reason }).then(
        ({ data }) => data,
        (error) => ids.map((id) => ({ id, error: refusalIn(error) })),
      );
      for (const { id, error } of outcomes) answers.set(id, error);
    }
  };
  useConfirm(async (form) => {
    await sendAll(textOf(form, 'reason')).finally(onSent);
    return outcomeOf(answers, 'Sent a cancel to');
  });
  return (
    <>
      <section className="plan" aria-label="Runs" tabIndex={0}>
        <ul className="stack">
          {runs.map((run) => (
            <RunLine key={run.id} run={run} />
          ))}
        </ul>
      </section>
      <CancelFields />
    </>
  );
}
