// A paused replay goes on as it was asked for at first. All that a later one adds is the refusal that it passes over.
import { commonOrderOf, type Event, refusedAt, type State } from '@stepwell/machine';
import type { Manner } from './order.ts';

export type Unpause = Extract<Event, { kind: 'unpause' }>;

/** `--in-place` answers only the refusal that the user has been shown, which is the parent's where that is paused too. */
export function unpauseOf(state: State, { waived = [], isInPlace }: Manner): Unpause {
  const first: Manner = JSON.parse(commonOrderOf(state));
  const own = isInPlace && state.header.pause && refusedAt(state.header.pause.failure);
  const all = [...new Set([...(first.waived ?? []), ...(waived.length > 0 ? waived : own ? [own] : [])])];
  return { kind: 'unpause', waived: all, commonJson: JSON.stringify({ ...first, waived: all }) };
}
