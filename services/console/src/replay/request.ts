import type { ReplayPlan } from '@stepwell/app';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { pathOf, post } from '../api.ts';

/** A plan reads the run's whole family, so it is not asked for at each keystroke. */
const SETTLE_MS = 250;

export type Mode = 'onward' | 'itemsOnly';

export interface Filter {
  readonly fanOut?: string;
  readonly stage?: string;
  readonly cause?: string;
  /** Ids, since items can share a name. */
  readonly items?: readonly number[];
}

/** What the user has chosen in the dialog. Empty text is no choice. */
export interface Options {
  readonly mode: Mode | undefined;
  readonly rewind: string;
  readonly inPlace: boolean;
  readonly variable: string;
  readonly valueJson: string;
}

/** Why the correction cannot be sent as it stands. */
export function faultOf({ variable, valueJson }: Options): string | undefined {
  if (variable === '') return valueJson === '' ? undefined : 'Name the variable that gets this value.';
  try {
    JSON.parse(valueJson);
    return undefined;
  } catch {
    return 'The value has to be JSON, so text needs its double quotes.';
  }
}

/** The corrected value goes as it was typed, since parsing would round a large number. */
export function bodyOf(
  filter: Filter | undefined,
  { mode, rewind, inPlace, variable, valueJson }: Options,
  purpose: { dryRun: true } | { plan: string },
): string {
  const chosen = { ...(mode && { [mode]: true }), ...(rewind && { rewind }), ...(inPlace && { inPlace }) };
  const json = JSON.stringify({ ...filter, ...chosen, ...purpose });
  return variable === '' ? json : `${json.slice(0, -1)},"set":{${JSON.stringify(variable)}:${valueJson}}}`;
}

interface Planning {
  readonly plan: ReplayPlan | undefined;
  readonly error: Error | null;
  /** Otherwise they are of an earlier request, and stay in sight until the answer comes. */
  readonly isCurrent: boolean;
}

/** The answer to a dry run with this body. A null body asks nothing. */
export function usePlan(run: string, body: string | null): Planning {
  const [asked, setAsked] = useState(body);
  useEffect(() => {
    if (body === null) return;
    const timer = setTimeout(() => setAsked(body), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [body]);
  const path = pathOf(['runs', run, 'replay']);
  const { data, error, isFetching } = useQuery({
    queryKey: [path, asked],
    queryFn: () => post<ReplayPlan>(path, asked ?? ''),
    enabled: asked !== null,
    placeholderData: keepPreviousData,
    gcTime: 0,
    // A plan that has been read must not change unnoticed before it is confirmed.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  return { plan: error ? undefined : data, error, isCurrent: body !== null && body === asked && !isFetching };
}
