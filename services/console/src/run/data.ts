import type { DefinitionView, RunDetails, RunView, Totals } from '@stepwell/app';
import { useEffect } from 'react';
import { pathOf, queries, useApi } from '../api.ts';

export type Run = RunView & { readonly inputs: unknown; readonly output: unknown };

/** All that the parts of a run's page share. */
export interface Shown {
  readonly run: Run;
  readonly details: RunDetails;
  readonly definition: DefinitionView;
  readonly totals: Totals;
}

/** A run is always watched, since a replay can reopen it. Its parts are read again when it begins or ends. */
export function useRun(id: string): { data: Run | undefined; error: Error | null } {
  const path = pathOf(['runs', id]);
  const { data, error } = useApi<Run>(path);
  const phase = data && `${data.status} ${data.finishedAt}`;
  useEffect(() => {
    if (phase)
      void queries.invalidateQueries(
        { predicate: ({ queryKey }) => String(queryKey[0]).startsWith(`${path}/`) },
        { cancelRefetch: true },
      );
  }, [path, phase]);
  return { data, error };
}

/** Counting them reads the whole family, so it is done when the run has ended, and is not polled. */
export function useDeadInChildren({ run, details }: Shown): number {
  const isAsked = run.finishedAt !== null && details.children.length > 0;
  return usePart<{ inChildren: number }>(isAsked ? run : undefined, 'dead', false).data?.inChildren ?? 0;
}

export function usePart<T>(
  run: RunView | undefined,
  part: string,
  isLive = !run?.finishedAt,
): ReturnType<typeof useApi<T>> {
  return useApi<T>(run ? pathOf(['runs', run.id, part]) : null, isLive);
}
