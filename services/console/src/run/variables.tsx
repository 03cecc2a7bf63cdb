import type { RunView, VariablesView } from '@stepwell/contract';
import { parseExact } from '@stepwell/sdk/json';
import type { ReactNode } from 'react';
import { useApi } from '../api.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { Loaded } from '../ui/layout.tsx';
import { Value } from '../ui/values.tsx';
import { byteSize } from '../words.ts';

/** The present ones, or with `path` those of the time when the run was at that step. */
export function Variables({ run, path }: { run: RunView; path?: string }): ReactNode {
  return (
    <Loaded from={useApi('runs.variables', { run: run.id, path }, !run.finishedAt)}>
      {({ note, variables, branches }) => (
        <>
          <p className="faint">{note}</p>
          <Values of={variables} />
          {branches.map(({ step, item, variables: own }, at) => (
            <Disclosure
              key={String(at)}
              summary={item === null ? `The branch at ${step}` : `The item ${item}, at ${step}`}
            >
              {own.length === 0 && <p className="faint">It has none of its own.</p>}
              <Values of={own} />
            </Disclosure>
          ))}
        </>
      )}
    </Loaded>
  );
}

function Values({ of }: { of: VariablesView['variables'] }): ReactNode {
  return of.map(({ name, json, bytes }) => (
    <div key={name}>
      <h3>{name}</h3>
      {json === null ? <p className="faint">{byteSize(bytes)}, too large to show.</p> : <Value of={parseExact(json)} />}
    </div>
  ));
}
