// Node's module hooks, which run on a thread of their own. They serve modules from the text that the worker has sent.
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';

export interface Served {
  readonly source: string;
  /** The URL that each specifier, or each file's own URL, leads to. */
  readonly links: ReadonlyMap<string, string>;
}

const served = new Map<string, Served>();
let port: MessagePort;

export const initialize: InitializeHook<MessagePort> = (given) => {
  port = given;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  // The worker sends a module before it imports it, and `import.meta.resolve` blocks the worker, so nothing here may wait for it.
  for (let sent = receiveMessageOnPort(port); sent; sent = receiveMessageOnPort(port))
    served.set(...(sent.message as [string, Served]));
  const links = served.get(context.parentURL ?? '')?.links;
  const plain = specifier.startsWith('.') && links ? new URL(specifier, context.parentURL).href : specifier;
  const url = served.has(specifier) ? specifier : (links?.get(specifier) ?? links?.get(plain));
  if (url) return { url, shortCircuit: true };
  const resolved = await next(specifier, context);
  const linked = links?.get(resolved.url);
  return linked ? { url: linked } : resolved;
};

export const load: LoadHook = (url, context, next) => {
  const source = served.get(url)?.source;
  return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
};
