import type { TickMonth } from '@stepwell/contract';
import { type ReactNode, useState } from 'react';
import { api } from '../api.ts';
import { Count } from '../bulks/count.tsx';
import { Action } from '../ui/action.tsx';
import { useConfirm } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';

type Props = Pick<TickMonth, 'zone' | 'today' | 'days'> & { readonly workflow: string };

/** A year that is being typed passes through 0002 and 0020, which are not worth a count. */
const EARLIEST = '1970-01-01';

/** The latest days on end that lack runs. Days without ticks do not break them up. */
function latestGap({ days, today }: Props): { since: string; until: string } {
  const gap: string[] = [];
  for (const { date, missed, pruned, runs } of days.toReversed()) {
    if (missed > 0 || runs.rejected) gap.push(date);
    else if (gap.length > 0 && pruned + Object.keys(runs).length > 0) break;
  }
  return { since: gap.at(-1) ?? today, until: gap[0] ?? today };
}

export function Backfill(props: Props): ReactNode {
  const { workflow } = props;
  return (
    <Action label="Backfill" workflow={workflow} question={`Backfill ${workflow}?`} isExact>
      <Form {...props} />
    </Action>
  );
}

function Form(props: Props): ReactNode {
  const { workflow, zone, today } = props;
  const [span, setSpan] = useState({ ...latestGap(props), again: false });
  const date = (name: 'since' | 'until', label: string): ReactNode => (
    <Field label={label}>
      {(id) => (
        <input
          id={id}
          name={name}
          type="date"
          min={EARLIEST}
          max={today}
          value={span[name]}
          onChange={({ target }) => setSpan({ ...span, [name]: target.value })}
        />
      )}
    </Field>
  );
  return (
    <>
      <p>
        This starts a run for each past tick of these days in {zone}, oldest first, with the workflow’s present file.
      </p>
      <div className="split">
        {date('since', 'First day')}
        {date('until', 'Last day')}
      </div>
      <label className="option">
        <input
          type="checkbox"
          checked={span.again}
          onChange={({ target }) => setSpan({ ...span, again: target.checked })}
        />
        Again: also start the ticks that have had a run
      </label>
      {span.since >= EARLIEST && span.until >= span.since ? (
        <Count
          action="backfill"
          of={span}
          zone={zone}
          send={(stage, form) =>
            api.call('bulks.backfill', {
              workflow,
              zone,
              ...span,
              ...stage,
              concurrency: form && Number(form.get('concurrency')),
            })
          }
        />
      ) : (
        <NoSpan />
      )}
      <Field label="At most this many runs at once">
        {(id) => <input id={id} name="concurrency" type="number" min={1} max={1000} defaultValue={3} required />}
      </Field>
    </>
  );
}

function NoSpan(): ReactNode {
  useConfirm(undefined);
  return <p className="plan">Choose a first day, and a last day that is not before it.</p>;
}
