import { parseExact } from '@stepwell/sdk/json';
import { keepPreviousData, QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useRef } from 'react';

const LIVE_MS = 1500;
/** A question that is costly to answer is asked less often, so that it takes at most this share of the time. */
const MAX_BUSY_SHARE = 0.2;
const PAGE_SIZE = 50;

export type Query = Readonly<Record<string, string | number | null | undefined>>;

/** A status of 0 means that the service did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** A path from its segments, which are users' text, and a query without its empty parts. */
export function pathOf(segments: readonly (string | number)[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => ((value ?? '') === '' ? [] : [[name, String(value)]]));
  return `/${segments.map(encodeURIComponent).join('/')}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

/** The service takes the cookie for a change only beside this header, which no other site can make a browser send. */
export async function send<T>(method: string, url: string, content?: string | Blob): Promise<T> {
  const response = await fetch(url, { method, body: content, headers: { 'x-stepwell-console': '1' } }).catch(() => {
    throw new ApiError(0, 'Stepwell does not answer. Is "stepwell serve" still running?');
  });
  const body = await response
    .text()
    .then(parseExact<T & { detail?: string }>)
    .catch(() => undefined);
  if (response.ok) return body as T;
  if (response.status === 401 && !url.endsWith('/me')) void queries.invalidateQueries({ queryKey: ['/me'] });
  throw new ApiError(response.status, body?.detail ?? `Stepwell answered ${response.status}.`);
}

export const get = <T>(path: string): Promise<T> => send('GET', `/api/v1${path}`);

/** A body that is text is JSON already. */
export const post = <T>(path: string, body: object | string = {}): Promise<T> =>
  send('POST', `/api/v1${path}`, typeof body === 'string' ? body : JSON.stringify(body));

/** What is not live is still read again after each action. A null path reads nothing. */
export function useApi<T>(path: string | null, isLive = true): UseQueryResult<T> {
  const pace = usePace();
  return useQuery({
    queryKey: [path],
    queryFn: () => pace.get<T>(path ?? ''),
    enabled: path !== null,
    refetchInterval: () => isLive && pace.intervalMs(),
  });
}

function usePace(): { get: typeof get; intervalMs(): number } {
  const tookMs = useRef(0);
  return {
    async get<T>(path: string): Promise<T> {
      const began = performance.now();
      const answer = await get<T>(path);
      tookMs.current = performance.now() - began;
      return answer;
    },
    intervalMs: () => Math.max(LIVE_MS, tookMs.current / MAX_BUSY_SHARE),
  };
}

export interface Page<Row> {
  readonly data: readonly Row[];
  readonly next: string | null;
}

/** A list that comes whole. */
export function useList<Row>(path: string, isLive = true): Pages<Row> {
  const { data, error } = useApi<Page<Row>>(path, isLive);
  return { data: data?.data, error };
}

export interface Pages<Row> {
  readonly data: readonly Row[] | undefined;
  readonly error: Error | null;
  /** Absent on the last page. */
  more?(): void;
  refresh?(): void;
}

/** The pages of a list that have been asked for so far. */
export function usePages<Row>(segments: readonly (string | number)[], query: Query = {}, isLive = true): Pages<Row> {
  const pace = usePace();
  const { data, error, hasNextPage, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: [pathOf(segments, query), 'pages'],
    queryFn: ({ pageParam }) =>
      pace.get<Page<Row>>(pathOf(segments, { limit: PAGE_SIZE, ...query, cursor: pageParam })),
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    // Every page is read again each time, so a long list is read less often.
    refetchInterval: ({ state }) => isLive && pace.intervalMs() * (state.data?.pages.length ?? 1),
  });
  return {
    data: data?.pages.flatMap((page) => page.data),
    error,
    more: hasNextPage ? () => void fetchNextPage() : undefined,
    refresh: () => void refetch(),
  };
}
