import { useQuery } from '@tanstack/react-query';
import { useId, useState } from 'react';

interface Shown<T> {
  readonly data: T | undefined;
  readonly error: Error | null;
  /** Drops the answer, and asks anew. */
  again(): void;
}

/**
 * Reads what a dialog is to confirm, once for each `key`. No refresh replaces the answer, not even the one after a failed
 * confirm: confirming again has to send the same request, or it could be done twice.
 */
export function useShown<T>(key: unknown, read: (signal: AbortSignal) => Promise<T>): Shown<T> {
  const [owner, [round, setRound]] = [useId(), useState(0)];
  const { data, error } = useQuery({
    queryKey: ['shown', owner, key, round],
    queryFn: ({ signal }) => read(signal),
    staleTime: 'static',
    gcTime: 0,
  });
  return { data, error, again: () => setRound(round + 1) };
}
