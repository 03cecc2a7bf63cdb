import type { Value, ValueMap } from '@stepwell/expressions';
import type { Address, Glob } from '@stepwell/language';

export type Metadata = ReadonlyMap<string, string>;

export const METADATA_LEVELS = ['item', 'revision', 'artifact'] as const;
export type MetadataLevel = (typeof METADATA_LEVELS)[number];

export interface DocumentAddress {
  readonly collection: string;
  readonly key: string;
}

/** What an action can ask of Stepwell's own tables, by name. The arguments are checked and masked. */
export interface TableEffects {
  'entity.publish': {
    readonly entity: Address;
    readonly tag: string;
    readonly metadata: Readonly<Record<MetadataLevel, Metadata>>;
    readonly artifact: { readonly name: string; readonly content: string | Buffer };
  };
  'entity.resolve': {
    readonly space: string;
    readonly kind: string;
    readonly tag: string;
    readonly name?: Glob;
    readonly artifactName?: string;
    readonly mode: 'latest' | 'all';
    readonly fields: readonly string[];
    readonly metadataSource: MetadataLevel;
    readonly failIfMissing: boolean;
  };
  'entity.tag': { readonly entity: Address; readonly tag: string; readonly untag?: string };
  'entity.deprecate': { readonly entity: Address; readonly reason: string };
  'store.get': DocumentAddress & { readonly default: Value };
  /** `default` is what a key without a value counts as, for `ifEquals`. */
  'store.set': DocumentAddress & { readonly value: Value; readonly ifEquals?: Value; readonly default: Value };
  'store.delete': DocumentAddress;
  'queue.enqueue': {
    readonly queue: string;
    readonly data: Value;
    readonly priority?: number;
    readonly group?: string;
    readonly maxRetries?: number;
  };
  'attributes.set': { readonly values: ValueMap };
  'event.emit': { readonly name: string; readonly data: Value };
}

export type TableEffect<Name extends keyof TableEffects = keyof TableEffects> = {
  [One in Name]: { readonly name: One; readonly args: TableEffects[One] };
}[Name];
