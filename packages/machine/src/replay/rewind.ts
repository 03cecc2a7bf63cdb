// `--rewind`: moves the marks of what failed back to an earlier step.
import type { Path, Program, Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { orderOf } from '../program.ts';
import type { Frame, Mark } from '../state/branch.ts';
import { forksOf } from './mark.ts';
import type { Chosen } from './parking.ts';
import { ownersOf } from './past.ts';

/** The mark moved back to `target`, if this branch has got that far and is still inside of what surrounds it. */
function rewind(program: Program, mark: Mark, fork: Path | null, target: Step): Mark | undefined {
  const inside = mark.frames.findLastIndex(
    ({ path, kind }) => path === target.parent && kind !== 'guard' && kind !== 'fork',
  );
  if (inside < 0 && target.parent !== fork) return undefined;
  const reached = orderOf(
    program,
    mark.frames[inside + 1]?.path ?? ('path' in mark.cursor ? mark.cursor.path : undefined),
  );
  if (reached >= 0 && reached < orderOf(program, target.path)) return undefined;
  const frames = mark.frames.slice(0, inside + 1);
  const isInHandler = (frame: Frame): boolean => frame.kind === 'try' && frame.path === target.parent;
  if (frames.some(isInHandler)) return undefined;
  // Starting before the `try` whose handler ran does again whatever that handler undid inside it.
  const undoneFrom = mark.undoneFrom !== undefined && mark.undoneFrom < frames.length ? mark.undoneFrom : undefined;
  return { frames, cursor: { kind: 'enter', path: target.path }, depth: frames.length, undoneFrom, locks: mark.locks };
}

export interface Rewound {
  /** Without those of fan-outs that will start anew. */
  readonly items: Chosen[];
  readonly rootMark?: Mark;
  /** For each branch that goes back, the forks that it leaves. The run's own branch is null. */
  readonly rewound: ReadonlyMap<number | null, readonly number[]>;
}

export function rewindAll(
  context: Pick<Context, 'program' | 'state'>,
  items: readonly Chosen[],
  rootMark: Mark | undefined,
  target: Step,
): Rewound {
  const { program } = context;
  const start = orderOf(program, target.path);
  const rewound = new Map<number | null, number[]>();
  for (const item of items) {
    const mark = item.isDead ? rewind(program, item.parked.mark, item.path, target) : undefined;
    if (!mark) continue;
    rewound.set(item.parked.entry.id, forksOf(item.parked.mark));
    item.parked = { ...item.parked, mark };
  }
  for (const [fork, path] of new Map(items.map((item) => [item.fork, item.path]))) {
    const owner = ownersOf(context, fork).find((entry) => rewound.has(entry));
    if (owner !== undefined && orderOf(program, path) >= start) rewound.get(owner)?.push(fork);
  }
  const left = new Set([...rewound.values()].flat());

  // Going back before a fan-out of the run's own would do its finished items again, which is what --from is for.
  const end = rootMark && 'path' in rootMark.cursor ? orderOf(program, rootMark.cursor.path) : -1;
  const isAcrossFork =
    forksOf(rootMark).length > 0 ||
    program.steps.slice(start, end < 0 ? undefined : end).some(({ kind }) => kind === 'fork');
  const rewoundRoot = rootMark && !isAcrossFork ? rewind(program, rootMark, null, target) : undefined;
  if (rewoundRoot) rewound.set(null, []);
  return { items: items.filter(({ fork }) => !left.has(fork)), rootMark: rewoundRoot ?? rootMark, rewound };
}
