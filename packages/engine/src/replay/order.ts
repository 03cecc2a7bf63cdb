import type { Ask, TaskId } from '@stepwell/machine';

/** What a replay asks of one run. It is plain JSON: a parent keeps its children's orders until it comes to each. */
export interface Order {
  /** All that failed in it. */
  readonly isWhole?: boolean;
  /** These branches, with all that failed inside them. */
  readonly ids?: readonly number[];
  /** The run's own branch goes on from where it stopped. */
  readonly isRootChosen?: boolean;
  readonly rewind?: string;
  /** It is a child whose new inputs are those of another element, so its approvals do not stand. */
  readonly isReplaced?: boolean;
  /** It is a child that was refused for its new inputs, and has been told to go on. */
  readonly isRegardless?: boolean;
  /** The hash of a corrected file. */
  readonly definition?: string;
  readonly correction?: { readonly item: number; readonly valuesJson: string; readonly asks: readonly Ask[] };
  /** By the key of its call. Any other failed child is replayed whole. */
  readonly children?: Readonly<Record<TaskId, Order>>;
}

/** What holds for every run of a replay. */
export interface Manner {
  /** Without one, mended items are carried on only where that can run no later effect. */
  readonly mode?: 'onward' | 'itemsOnly';
  readonly isInPlace?: boolean;
  /** The doubts that have paused this replay, and that its user has passed over. */
  readonly waived?: readonly string[];
  /** A correction may have changed the inputs that children are given. */
  readonly isCorrected?: boolean;
}
