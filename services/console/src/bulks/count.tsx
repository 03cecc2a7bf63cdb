import type { BulkBegun, BulkView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { pathOf, useApi } from '../api.ts';
import { RunLine } from '../runs/columns.tsx';
import { inZone } from '../schedules/dates.ts';
import { useConfirm } from '../ui/dialog.tsx';
import { Loaded } from '../ui/layout.tsx';
import { count, plural } from '../words.ts';
import { useShown } from './shown.ts';

export type Stage = { readonly keep: true } | { readonly confirm: true; readonly counted: string };

interface Props {
  readonly action: BulkView['action'];
  /** What decides the count. When it changes, there is a new one. */
  readonly of: unknown;
  /** That of a backfill's ticks. */
  readonly zone?: string;
  /** The form is there only for the confirm. */
  send(stage: Stage, form?: FormData): Promise<BulkBegun>;
}

/** Counts first. The service keeps that count, and the confirm takes nothing that was not in it. */
export function Count({ action, of, zone, send }: Props): ReactNode {
  const [, navigate] = useLocation();
  const counting = useShown(of, () => send({ keep: true }));
  const [counted, thing] = [counting.data?.counted, action === 'backfill' ? 'tick' : 'run'];
  const begin = async (id: string, form: FormData) => {
    const { bulk } = await send({ confirm: true, counted: id }, form);
    if (!bulk)
      return (
        <p>
          Nothing was done, since none of those {thing}s is left to {action}.
        </p>
      );
    navigate(pathOf(['bulks', bulk.id]));
    return `The ${action} of ${plural(bulk.total, thing)} has begun.`;
  };
  useConfirm(counted === undefined ? undefined : (form) => begin(counted, form));
  return (
    <section className="plan" aria-label="Count" aria-live="polite" tabIndex={0}>
      <Loaded from={counting}>
        {({ count: total, sample, notes }) => (
          <>
            <strong>
              {total > 0 ? `This ${action}s ${plural(total, thing)}.` : `There is no ${thing} to ${action}.`}
            </strong>
            {notes.map((note) => (
              <p key={note}>{note}</p>
            ))}
            <ul className="stack">
              {sample.map((one, at) =>
                zone ? <li key={String(at)}>{inZone(one, zone)}</li> : <Sampled key={one} id={one} />,
              )}
              {total > sample.length && <li className="faint">and {count(total - sample.length)} more</li>}
            </ul>
          </>
        )}
      </Loaded>
      <p className="faint">
        Nothing that comes after this count is taken.{' '}
        <button type="button" className="link" onClick={counting.again}>
          Count again
        </button>
      </p>
    </section>
  );
}

function Sampled({ id }: { id: string }): ReactNode {
  const run = useApi('runs.summary', { run: id }, false).data;
  return run ? <RunLine run={run} /> : <li className="mono">{id}</li>;
}
