import type { AttemptRecord, StepView } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { useApi } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Loaded } from '../ui/layout.tsx';
import { Time } from '../ui/time.tsx';
import { Value } from '../ui/values.tsx';
import { duration } from '../words.ts';
import { stateOf } from './standing.ts';

/** Its input and output are read only once it is opened. */
export function Attempt({
  run,
  attempt,
  step,
  isFirst,
}: {
  run: string;
  attempt: AttemptRecord;
  step?: StepView;
  isFirst: boolean;
}): ReactNode {
  const { status, item, path, durationMs, at, entry, error } = attempt;
  const summary = (
    <>
      <Badge state={stateOf(attempt, step)} />
      <span className="brief">
        {[path.split('/').at(-1), item !== null && `[${item}]`, attempt.attempt && `attempt ${attempt.attempt}`]
          .filter(Boolean)
          .join(' ')}
      </span>
      <span className="faint end">
        {duration(durationMs)}, <Time at={at} />
      </span>
    </>
  );
  return (
    <Disclosure summary={summary} isOpenAtFirst={isFirst}>
      {error && (
        <>
          <h3>Error: {error.code}</h3>
          <Value of={error.message} />
        </>
      )}
      {attempt.attempt !== null && <Values run={run} entry={entry} hasOutput={status === 'completed'} />}
    </Disclosure>
  );
}

function Values({ run, entry, hasOutput }: { run: string; entry: number; hasOutput: boolean }): ReactNode {
  return (
    <Loaded from={useApi('runs.attempt', { run, entry }, false)}>
      {({ input, output }) => (
        <>
          <h3>Input</h3>
          <Value of={input} />
          {hasOutput && <h3>Output</h3>}
          {hasOutput && <Value of={output} />}
        </>
      )}
    </Loaded>
  );
}
