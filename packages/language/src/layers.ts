import type { Glob } from './entities/glob.ts';
import type { Schedule } from './header/schedule.ts';
import type { EventFilter, Listener } from './header/triggers.ts';

/** A folder under `workflows/`. The three flags of files only say that the file exists. */
export interface Folder {
  readonly name: string;
  readonly enabled: boolean;
  readonly summary?: string;
  readonly hasEvents: boolean;
  readonly hasWorkers: boolean;
  readonly hasTools: boolean;
  readonly hasViews: boolean;
  readonly scriptCount: number;
}

export interface UrlFilter {
  readonly kind: 'url-match';
  readonly pattern: string;
  readonly glob: Glob;
}

/** One trigger. Only those of `events.json` have `inputJson`, which is laid over what the event offers. */
export type Rule = { readonly inputJson?: string } & (
  | { readonly schedule: Schedule }
  | (Omit<Listener, 'filter'> & { readonly filter: EventFilter | UrlFilter })
);

/** What an entry runs: its own definition, or else the workflow that is published under that name. */
export interface Target<Definition> {
  readonly workflow: string;
  /** From the workspace's root. */
  readonly script?: string;
  readonly definition?: Definition;
}

export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: Readonly<Record<string, unknown>>;
}

export interface QueueView {
  /** Its file's, without `.json`. */
  readonly name: string;
  readonly title: string;
  readonly queue: string;
  readonly filter?: string | Readonly<Record<string, unknown>>;
  readonly columns: readonly { readonly title: string; readonly path: string }[];
}

/** What each kind of file declares. */
export interface Entries<Definition> {
  workflow: { readonly workflow: string; readonly definition: Definition };
  events: Target<Definition> & { readonly rule: Rule };
  queues: Target<Definition> & {
    readonly queue: string;
    readonly concurrency: number;
    readonly intervalMs?: number;
    readonly dequeue: 'fifo' | 'round-robin';
  };
  tools: Target<Definition> & Tool;
  view: QueueView;
  folder: never;
}

export type FileKind = keyof Entries<unknown>;

export interface LayerFile<Definition, Kind extends FileKind = FileKind> {
  /** From the workspace's root. */
  readonly path: string;
  /** The folder that it belongs to; null for the root. */
  readonly layer: string | null;
  readonly kind: Kind;
  readonly entries: readonly Entries<Definition>[Kind][];
  /** Ready to print. A file that has them declares nothing of its own. */
  readonly faults?: string;
}

/** One reading of a workspace. */
export interface Layers<Definition> {
  readonly files: readonly LayerFile<Definition>[];
  readonly folders: readonly Folder[];
  /** The build of the process that has read them. */
  readonly build?: string;
  /** What is not there at all: the `workflows` folder, or any sign of a workspace. */
  readonly lacks?: 'workflows' | 'everything';
}
