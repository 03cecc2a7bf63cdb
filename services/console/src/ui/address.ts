import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';

// These read the address as the browser has it. The router's own hooks decode it once more, and so confuse `%2F` with `%252F`.

export type Params = Readonly<Record<string, string | undefined>>;

/** The address's query, and a way to change some of it. An empty value removes its name. */
export function useQueryParams(): [Params, (changes: Params) => void] {
  const search = useSearch();
  const params = Object.fromEntries(new URLSearchParams(search));
  const change = (changes: Params): void => {
    const query = new URLSearchParams(search);
    for (const [name, value] of Object.entries(changes)) query.set(name, value ?? '');
    const kept = [...query].filter(([, value]) => value);
    navigate(`${location.pathname}${kept.length > 0 ? `?${new URLSearchParams(kept)}` : ''}`);
  };
  return [params, change];
}

export function useLastSegment(): string {
  return decodeURIComponent(usePathname().split('/').at(-1) ?? '');
}
