import type { Client } from '@stepwell/engine';

/** The engine's client, in this process or in the one that holds the data folder. */
export type RunClient = { readonly [Method in keyof Client]: Client[Method] };

export type Call = (method: string, args: unknown[]) => Promise<unknown>;

/** A client whose every method goes through `call`. */
export function clientOver(call: Call): RunClient {
  const get = (_: object, method: string): unknown =>
    // A `then` would make `await` take the client for a promise.
    method === 'then' ? undefined : (...args: unknown[]) => call(method, args);
  return new Proxy({}, { get }) as RunClient;
}

export function callOn(client: RunClient): Call {
  return async (method, args) => Reflect.apply(client[method as keyof RunClient], client, args);
}
