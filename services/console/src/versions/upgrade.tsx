import type { RunView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { api, useList } from '../api.ts';
import { useShown } from '../bulks/shown.ts';
import { Action } from '../ui/action.tsx';
import { useConfirm } from '../ui/dialog.tsx';
import { Loaded } from '../ui/layout.tsx';

/** Offered for an unfinished run whose workflow has another version by now. */
export function Upgrade({ run }: { run: RunView }): ReactNode {
  const versions = useList('versions.list', run.finishedAt ? null : { workflow: run.workflow }, false).data;
  const current = versions?.[0]?.current;
  if (run.finishedAt || !current || current === run.version) return null;
  return (
    <Action label="Upgrade" workflow={run.workflow} question="Upgrade this run?" about={[run.id, run.version]}>
      <DryRun run={run.id} />
    </Action>
  );
}

/** The confirm names the version that the dry run gave, so the service refuses it if the file has changed since. */
function DryRun({ run }: { run: string }): ReactNode {
  const checking = useShown(run, () => api.call('runs.upgrade', { run, dryRun: true }));
  const shown = checking.data;
  const upgrade = async () => {
    const { to, notes } = await api.call('runs.upgrade', { run, to: shown?.to });
    const done = `The run has moved to version ${to}.`;
    // The run may have gone on since the dry run.
    return notes.every((note) => shown?.notes.includes(note)) ? (
      done
    ) : (
      <p className="message">{[done, ...notes].join('\n')}</p>
    );
  };
  useConfirm(shown && shown.from !== shown.to ? upgrade : undefined);
  return (
    <section className="plan" aria-label="Dry run" aria-live="polite" tabIndex={0}>
      <Loaded from={checking}>
        {({ from, to, build, notes }) =>
          from === to ? (
            <p>It has the current version already.</p>
          ) : (
            <>
              <p>
                It moves from version <code>{from}</code> to <code>{to}</code>
                {build !== null && `, on build ${build}`}, and goes on from the same step. No finished step runs again.
              </p>
              {notes.map((note) => (
                <p key={note}>{note}</p>
              ))}
            </>
          )
        }
      </Loaded>
      <p>
        <button type="button" className="link" onClick={checking.again}>
          Check again
        </button>
      </p>
    </section>
  );
}
