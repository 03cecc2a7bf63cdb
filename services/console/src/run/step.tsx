import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { Badges } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Card, Empty, Loaded } from '../ui/layout.tsx';
import { More, Table } from '../ui/table.tsx';
import { Source } from '../ui/values.tsx';
import { plural } from '../words.ts';
import { Attempt } from './attempt.tsx';
import type { Shown } from './data.ts';
import { countsOf, stepsInside } from './standing.ts';
import { Variables } from './variables.tsx';

const PAGE = 10;

export function StepPanel({ path, ...shown }: Shown & { path: string }): ReactNode {
  const { run, details, definition, totals } = shown;
  const step = details.steps.find((one) => one.path === path);
  const line = step?.line ?? definition.diagram.nodes.find((node) => node.path === path)?.line;
  const inside = stepsInside(details.steps, path);
  const { completed = 0, failed = 0, retried = 0, replayed = 0 } = step?.counts ?? {};
  const failures = failed + retried + replayed;
  const isCrowded = failures > 0 && completed > 1;
  const [choice, setChoice] = useState<boolean>();
  // A step that has been mended does not open on its old failures.
  const wantsAll = choice ?? (replayed > 0 && failed === 0);
  const query = { path, limit: PAGE, failed: (isCrowded && !wantsAll) || undefined };
  // In a busy step, each refresh would replace the attempt that is being read.
  const isHeld = !run.finishedAt && failures + completed > PAGE;
  const attempts = usePages('runs.attempts', { run: run.id, ...query }, !run.finishedAt && !isHeld);
  const hasItems = totals.fanOuts.some((fanOut) => [path, inside[0]?.path].includes(fanOut.path));
  return (
    <Card
      title={path}
      actions={
        <>
          {step && <Badges counts={countsOf(shown, step)} ofStep />}
          {hasItems && <Link href={pathOf(['runs', run.id], { tab: 'items' })}>Its items</Link>}
          {isHeld && Boolean(attempts.data?.length) && (
            <button type="button" onClick={attempts.refresh}>
              Show the latest
            </button>
          )}
        </>
      }
    >
      {line !== undefined && <Source text={definition.source} line={line} around={6} />}
      {inside.length > 0 && (
        <Table
          rows={inside}
          empty=""
          columns={[
            {
              title: 'Step inside',
              cell: (one) => <Choose to={{ step: one.path }}>{one.name}</Choose>,
            },
            { title: 'Result', look: 'wide', cell: (one) => <Badges counts={countsOf(shown, one)} ofStep /> },
          ]}
        />
      )}
      {!step && <Empty>The run has not reached this step.</Empty>}
      {isCrowded && (
        <label className="option padded">
          <input type="checkbox" checked={!wantsAll} onChange={() => setChoice(!wantsAll)} /> Only the{' '}
          {plural(failures, 'attempt')} that failed{replayed > 0 && ', before a replay or since'}
        </label>
      )}
      <Loaded from={attempts}>
        {(rows) =>
          rows.map((attempt, at) => (
            <Attempt key={attempt.entry} run={run.id} attempt={attempt} step={step} isFirst={at === 0} />
          ))
        }
      </Loaded>
      <More pages={attempts} />
      {step && (
        <Disclosure summary="Variables">
          <Variables run={run} path={path} />
        </Disclosure>
      )}
    </Card>
  );
}
