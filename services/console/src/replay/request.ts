import type { ReplayPlan } from '@stepwell/contract';
import type { Input } from '@stepwell/sdk/client';
import { RawJson } from '@stepwell/sdk/json';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { api } from '../api.ts';
import { isJson } from '../ui/fields.tsx';

/** A plan reads the run's whole family, so it is not asked for at each keystroke. */
const SETTLE_MS = 250;

type ReplayInput = Input<'runs.replay'>;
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
  return isJson(valueJson) ? undefined : 'The value has to be JSON, so text needs its double quotes.';
}

/** The corrected value goes as it was typed, since parsing would round a large number. */
export function inputOf(
  run: string,
  filter: Filter | undefined,
  { mode, rewind, inPlace, variable, valueJson }: Options,
): ReplayInput {
  const set = variable === '' ? undefined : new RawJson(`{${JSON.stringify(variable)}:${valueJson}}`);
  return { run, ...filter, ...(mode && { [mode]: true }), ...(rewind && { rewind }), ...(inPlace && { inPlace }), set };
}

interface Planning {
  readonly plan: ReplayPlan | undefined;
  readonly error: Error | null;
  /** Otherwise they are of an earlier request, and stay in sight until the answer comes. */
  readonly isCurrent: boolean;
}

/** Gives the same object for as long as its content stays the same, so that effects can depend on it. */
function useStable<T>(value: T): T {
  const kept = useRef(value);
  if (JSON.stringify(kept.current) !== JSON.stringify(value)) kept.current = value;
  return kept.current;
}

/** The answer to a dry run of this replay. A null input asks nothing. */
export function usePlan(given: ReplayInput | null): Planning {
  const input = useStable(given);
  const [asked, setAsked] = useState(input);
  useEffect(() => {
    if (input === null) return;
    const timer = setTimeout(() => setAsked(input), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [input]);
  const { data, error, isFetching } = useQuery({
    queryKey: ['plan', JSON.stringify(asked)],
    queryFn: () => api.call('runs.replay', { ...(asked as ReplayInput), dryRun: true }) as Promise<ReplayPlan>,
    enabled: asked !== null,
    placeholderData: keepPreviousData,
    gcTime: 0,
    // A plan that has been read must not change unnoticed before it is confirmed.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  return {
    plan: error ? undefined : data,
    error,
    isCurrent: input !== null && JSON.stringify(input) === JSON.stringify(asked) && !isFetching,
  };
}
