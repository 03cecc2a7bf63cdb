import { rowsOf } from '@stepwell/expressions';
import type { Path, Program } from '@stepwell/language';
import { stepsByPath } from './program.ts';
import { HIDDEN, ROOT } from './state/branch.ts';
import type { State } from './state/state.ts';

/** How far a loop or a fork has come. */
export interface Progress {
  readonly path: Path;
  readonly total: number;
  /** Failed ones count too. */
  readonly done: number;
  readonly failed: number;
  readonly running: number;
  /** Those of the running items that are in a batch. */
  readonly batched?: number;
}

/** The loops and the fork that the run's own branch is inside of, outermost first. */
export function progressOf(program: Program, state: State): Progress[] {
  return (state.peek(ROOT)?.frames ?? []).flatMap((frame) => {
    const { path } = frame;
    if (frame.kind === 'fork') {
      const { running, failed, isPast, reopened = { next: 0, count: 0 } } = frame;
      const [total, started] = isPast
        ? [reopened.count, reopened.next]
        : [frame.total, frame.started - reopened.count + reopened.next];
      return {
        path,
        total,
        done: Math.min(started, total) - running,
        failed,
        running,
        batched: frame.batches?.waiting,
      };
    }
    // A model's tool calls are a loop that nobody wrote.
    if (frame.kind !== 'loop' || stepsByPath(program).get(path)?.does === '') return [];
    const list = state.variables.get(ROOT, HIDDEN.items(frame));
    const total = (rowsOf(list) ?? (list as unknown[])).length;
    return { path, total, done: Math.max(frame.index, 0), failed: 0, running: 1 };
  });
}
