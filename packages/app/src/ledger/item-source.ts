// Fan-outs, queues and tracking each keep their items in tables of their own. All three are read through this model.
import type { AnyItem } from '@stepwell/contract';
import type { Page } from '../pages.ts';

export interface ItemQuery {
  readonly state?: string;
  readonly cursor?: string;
  readonly limit: number;
}

export interface ItemSource<View> {
  /** A page of items in the source's own shape. A state that the source does not have matches none. */
  read(query: ItemQuery): Promise<Page<View>>;
  /** What an item has in common with those of the other sources. */
  summarise(view: View): AnyItem;
}
