// What a client needs of the contract. In the SDK and the console, the build puts the table itself in this module's place.
import type { Operation } from './operation.ts';
import { type Name, OPERATIONS } from './operations/index.ts';

export type { Signatures } from './signatures.ts';

export interface Route {
  readonly method: string;
  /** Empty where the operation is not served over HTTP. */
  readonly url: string;
  readonly params: readonly string[];
  readonly query: readonly string[];
  readonly body?: 'fields' | 'json' | 'bytes' | 'stream';
  readonly givesJson: boolean;
  readonly isSentOnce?: true;
}

function routeOf({ route, params, query, body, output, isSentOnce }: Operation): Route {
  const [method = 'POST', url = ''] = route?.split(' ') ?? [];
  return {
    method,
    url,
    params: Object.keys(params?.shape ?? {}),
    query: Object.keys(query?.shape ?? {}),
    body: typeof body === 'object' ? 'fields' : body,
    givesJson: typeof output === 'function',
    isSentOnce,
  };
}

export const ROUTES = Object.fromEntries(
  Object.entries(OPERATIONS).map(([name, operation]) => [name, routeOf(operation)]),
) as Readonly<Record<Name, Route>>;
