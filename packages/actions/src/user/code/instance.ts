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
  /** Its top-level code is known to have run to its end. */
  hasLoaded = false;

  constructor(
    readonly path: string,
    readonly source: Source,
    /** Node itself evaluates it. The others go through jiti, which takes TypeScript, and `export` in any kind of package. */
    readonly isNative: boolean,
    readonly resolve: Resolve | undefined,
  ) {
    this.url = `${pathToFileURL(path)}?stepwell=${++count}`;
  }

  /** Itself, and all that it imports at any depth. With `isWrittenOut`, what a computed specifier might name is left out. */
  reach(isWrittenOut = false): Set<Instance> {
    const reached = new Set<Instance>([this]);
    for (const { links } of reached)
      for (const [key, link] of links) if (!isWrittenOut || !isComputed(key)) reached.add(link);
    return reached;
  }

  /** Whether the module gives this specifier to `require`, and not to `import`. */
  requires(specifier: string): boolean {
    const { imported, required, computed } = this.source.syntax;
    return required.includes(specifier) || (!imported.includes(specifier) && computed.every((one) => one.isRequired));
  }

  /** Undefined where the specifier leads out of the workspace's code. */
  linkOf(specifier: string): Instance | undefined {
    if (this.links.has(specifier) || this.source.syntax.computed.length === 0) return this.links.get(specifier);
    const file = this.resolve?.(specifier, this.path, this.requires(specifier));
    return file === undefined ? undefined : this.links.get(pathToFileURL(file).href);
  }
}

/** Whether the key of a link stands for a computed specifier. */
export const isComputed = (key: string): boolean => key.startsWith('file:');
