import {
  Client,
  type Input,
  type ListName,
  type OperationName,
  type Output,
  type Row,
  toRequest,
  urlOf,
} from '@stepwell/sdk/client';
import { keepPreviousData, QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useRef } from 'react';
import { isUnanswered, transport } from './transport.ts';

const LIVE_MS = 1500;
/** A question that is costly to answer is asked less often, so that it takes at most this share of the time. */
const MAX_BUSY_SHARE = 0.2;
const PAGE_SIZE = 50;

type Query = Readonly<Record<string, string | number | null | undefined>>;

/** Whatever has had no answer is asked again, so that no page keeps an error once the service is back. */
export const untilAnswered = ({ state }: { state: { error: Error | null } }): number | false =>
  isUnanswered(state.error) && LIVE_MS;

export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: 'always', refetchInterval: untilAnswered },
    mutations: { networkMode: 'always' },
  },
});

/** The address of a page, from its segments, which are users' text, and a query without its empty parts. */
export function pathOf(segments: readonly (string | number)[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => ((value ?? '') === '' ? [] : [[name, String(value)]]));
  return `/${segments.map(encodeURIComponent).join('/')}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export const api = new Client(transport);

/** The address of an operation whose answer the browser downloads. */
export const linkTo = <Name extends OperationName>(name: Name, input: Input<Name>): string =>
  urlOf(toRequest(name, input));

/** A filter that has been cleared is empty text, and is left out. */
const filled = <T extends object>(input: T): T =>
  Object.fromEntries(Object.entries(input).filter(([, value]) => value !== '')) as T;

function usePace() {
  const tookMs = useRef(0);
  return {
    async call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
      const began = performance.now();
      const answer = await api.call(name, filled(input));
      tookMs.current = performance.now() - began;
      return answer;
    },
    intervalMs: (): number => Math.max(LIVE_MS, tookMs.current / MAX_BUSY_SHARE),
  };
}

/** What is not live is still read again after each action. A null input reads nothing. */
export function useApi<Name extends OperationName>(
  name: Name,
  input: Input<Name> | null,
  isLive = true,
): UseQueryResult<Output<Name>> {
  const pace = usePace();
  return useQuery({
    queryKey: [name, input],
    queryFn: () => pace.call(name, input as Input<Name>),
    enabled: input !== null,
    refetchInterval: (query) => (isLive ? pace.intervalMs() : untilAnswered(query)),
  });
}

export interface Pages<One> {
  readonly data: readonly One[] | undefined;
  readonly error: Error | null;
  /** Absent on the last page. */
  more?(): void;
  refresh?(): void;
  /** The rows are still those of the filter before. */
  readonly isStale?: boolean;
}

type Page<Name extends ListName> = { readonly data: readonly Row<Name>[]; readonly next: string | null };

/** A list that comes whole. */
export function useList<Name extends ListName>(name: Name, input: Input<Name> | null, isLive = true): Pages<Row<Name>> {
  const { data, error } = useApi(name, input, isLive);
  return { data: (data as Page<Name> | undefined)?.data, error };
}

/** The pages of a list that have been asked for so far. */
export function usePages<Name extends ListName>(name: Name, input: Input<Name>, isLive = true): Pages<Row<Name>> {
  const pace = usePace();
  const { data, error, hasNextPage, fetchNextPage, refetch, isPlaceholderData } = useInfiniteQuery({
    queryKey: [name, input, 'pages'],
    queryFn: ({ pageParam }) =>
      pace.call(name, { limit: PAGE_SIZE, ...input, cursor: pageParam }) as Promise<Page<Name>>,
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    // Every page is read again each time, so a long list is read less often.
    refetchInterval: (query) =>
      isLive ? pace.intervalMs() * (query.state.data?.pages.length ?? 1) : untilAnswered(query),
  });
  return {
    data: data?.pages.flatMap((page) => page.data),
    error,
    more: hasNextPage ? () => void fetchNextPage() : undefined,
    refresh: () => void refetch(),
    isStale: isPlaceholderData,
  };
}
