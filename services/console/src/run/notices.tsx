import { SHOWN_OF_RUN } from '@stepwell/contract/vocabulary';
import { stringifyExact } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf } from '../api.ts';
import { Replay } from '../replay/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Notice } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink, Value } from '../ui/values.tsx';
import { count, plural } from '../words.ts';
import { type Shown, useDeadInChildren } from './data.ts';

const SHOWN_ERROR_LENGTH = 1000;

/** What has gone wrong in a run, and what it has left undone. */
export function Notices(shown: Shown): ReactNode {
  const { run, details, totals } = shown;
  const { id, error, takenOverBy, unseen } = run;
  const { cancellation, diagnostics, unreadSignals, steps, stepProgress } = details;
  const deadInChildren = useDeadInChildren(shown);
  const toDead = totals.dead > 0 && (
    <Link href={pathOf(['runs', id], { tab: 'items', state: 'dead' })}>See {plural(totals.dead, 'failed item')}</Link>
  );
  return (
    <>
      {takenOverBy && (
        <Notice tone="wait">
          <span>
            The fork <RunLink id={takenOverBy} /> has taken this run over, and does the rest of its work.
          </span>
        </Notice>
      )}
      {cancellation && (
        <Notice tone="wait">
          <span>
            {cancellation.by} cancelled{' '}
            {cancellation.run === id ? (
              'this run'
            ) : (
              <>
                this run with <RunLink id={cancellation.run} />
              </>
            )}{' '}
            at <Time at={cancellation.at} />
            {cancellation.reason ? (
              <>
                : <strong>{cancellation.reason}</strong>
              </>
            ) : (
              '.'
            )}
          </span>
        </Notice>
      )}
      {error ? (
        <Notice tone="bad">
          <div>
            <strong>{error.line === null ? error.code : `${error.step} (line ${error.line})`}: </strong>
            {error.message.slice(0, SHOWN_ERROR_LENGTH)}
            {error.message.length > SHOWN_ERROR_LENGTH && (
              <Disclosure summary="The whole message">
                <Value of={error.message} />
              </Disclosure>
            )}
          </div>
          {toDead}
        </Notice>
      ) : (
        toDead && <Notice tone="wait">{toDead}</Notice>
      )}
      {deadInChildren > 0 && (
        <Notice tone="wait">
          <span>Its child runs have {plural(deadInChildren, 'failed item')}.</span>
          <Link href={pathOf(['runs', id], { tab: 'children' })}>See the children</Link>
        </Notice>
      )}
      {unseen.length > 0 && (
        <Notice tone="wait">
          <span>{unseen.map(({ message }) => message).join('\n')}</span>
          <span className="row">
            <Replay
              run={run}
              label="Replay onward"
              question="Carry the mended items on?"
              mode="onward"
              steps={steps.map(({ path }) => path)}
            />
          </span>
        </Notice>
      )}
      {unreadSignals.length > 0 && (
        <Notice tone="wait">
          Signals that no step read:{' '}
          {unreadSignals
            .map((one) => (one.count > 1 ? `${one.name} (${count(one.count)} times)` : one.name))
            .join(', ')}
        </Notice>
      )}
      {stepProgress.length > 0 && (
        <details className="notice wait" open={stepProgress.length === 1}>
          <summary>
            Progress of {stepProgress.length === SHOWN_OF_RUN.progress && 'the latest '}
            {plural(stepProgress.length, 'step')}
          </summary>
          {stepProgress.map(({ path, item, at, value }) => (
            <p key={`${path} ${item} ${at}`}>
              <strong>{item === null ? path : `${path} [${item}]`}</strong>, <Time at={at} />:{' '}
              <code>{stringifyExact(value)}</code>
            </p>
          ))}
        </details>
      )}
      {diagnostics.length > 0 && (
        <details className="notice wait">
          <summary>
            {diagnostics.length === SHOWN_OF_RUN.diagnostics && 'The first '}
            {plural(diagnostics.length, 'diagnostic')}
          </summary>
          {diagnostics.map(({ path, message }) => (
            <p key={path + message}>
              <strong>{path}:</strong> {message}
            </p>
          ))}
        </details>
      )}
    </>
  );
}
