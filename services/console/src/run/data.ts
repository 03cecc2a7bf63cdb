import type { DefinitionView, RunDetails, RunView, Totals } from '@stepwell/contract';
import type { Output } from '@stepwell/sdk/client';
import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { queries, useApi } from '../api.ts';

export type Run = Output<'runs.get'>;
type Part = `runs.${'steps' | 'totals' | 'definition' | 'why' | 'deadCounts'}`;

/** All that the parts of a run's page share. */
export interface Shown {
  readonly run: Run;
  readonly details: RunDetails;
  readonly definition: DefinitionView;
  readonly totals: Totals;
}

/** A run is always watched, since a replay can reopen it. Its parts are read again when it begins or ends. */
export function useRun(id: string): { data: Run | undefined; error: Error | null } {
  const { data, error } = useApi('runs.get', { run: id });
  const phase = data && `${data.status} ${data.finishedAt}`;
  useEffect(() => {
    if (phase)
      void queries.invalidateQueries(
        {
          predicate: ({ queryKey: [name, input] }) =>
            name !== 'runs.get' && (input as { run?: string } | null)?.run === id,
        },
        { cancelRefetch: true },
      );
  }, [id, phase]);
  return { data, error };
}

/** Counting them reads the whole family, so it is done when the run has ended, and is not polled. */
export function useDeadInChildren({ run, details }: Shown): number {
  const isAsked = run.finishedAt !== null && details.children.length > 0;
  return usePart(isAsked ? run : undefined, 'runs.deadCounts', false).data?.inChildren ?? 0;
}

export function usePart<Name extends Part>(run: RunView | undefined, part: Name, isLive = !run?.finishedAt) {
  return useApi<Part>(part, run ? { run: run.id } : null, isLive) as UseQueryResult<Output<Name>>;
}
