// A corrected file must not put a step on the other side of a branch that has stopped.
import type { Program } from '@stepwell/language';
import { findMove, findMoveInside } from '../edits/moves.ts';
import { type Branch, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import type { Chosen } from './parking.ts';
import { listPast, pastOf } from './past.ts';
import type { ReplayRequest } from './prepare.ts';
import type { Rewound } from './rewind.ts';

/** A branch that is rewound runs what the file has after that step, as it was asked to. */
export function findMoveRisk(
  run: { readonly program: Program; readonly state: State },
  { original, seen, stillDead }: ReplayRequest,
  items: readonly Chosen[],
  rewound: Rewound['rewound'],
): string | undefined {
  if (run.program === original) return undefined;
  const files = { original, program: run.program, seen };
  const { mark } = run.state.peek(ROOT) as Branch;
  const marks = [
    ...(mark && !rewound.has(null) ? [mark] : []),
    ...items.flatMap(({ parked, path }) =>
      rewound.has(parked.entry.id) ? [] : { ...parked.mark, origin: { fork: path } },
    ),
  ];
  const paths = new Map([
    ...marks
      .flatMap(({ frames }) => frames)
      .flatMap((frame) => (frame.kind === 'fork' ? [[frame.id, frame.path] as const] : [])),
    ...listPast(run).map((id) => [id, String(pastOf(run, id)?.get('path'))] as const),
  ]);
  const chosen = new Set(items.map(({ fork }) => fork));
  const left = [...paths].flatMap(([id, path]) =>
    stillDead.has(id) || (!chosen.has(id) && pastOf(run, id)) ? path : [],
  );
  return findMove(files, marks) ?? findMoveInside(files, left);
}
