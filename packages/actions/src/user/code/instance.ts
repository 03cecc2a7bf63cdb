import { pathToFileURL } from 'node:url';
import type { Resolve } from './resolve.ts';
import type { Source } from './sources.ts';

export type Exports = Readonly<Record<string, unknown>>;

let count = 0;

/** One module, with its text and the instances that it imports. It is evaluated at most once, when it is first needed. */
export class Instance {
  /** Node keeps one instance for each URL. */
  readonly url: string;
  readonly links = new Map<string, Instance>();

  constructor(
    readonly path: string,
    readonly source: Source,
    /** Node itself evaluates it. The others go through jiti, which takes TypeScript, and `export` in any kind of package. */
    readonly isNative: boolean,
    readonly resolve: Resolve | undefined,
  ) {
    this.url = `${pathToFileURL(path)}?stepwell=${++count}`;
  }

  /** Itself, and all that it imports at any depth. */
  reach(): Set<Instance> {
    const reached = new Set<Instance>([this]);
    for (const { links } of reached) for (const link of links.values()) reached.add(link);
    return reached;
  }
}
