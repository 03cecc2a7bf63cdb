// A corrected file must not put a step on the other side of a branch that has stopped.
import type { Path, Program } from '@stepwell/language';
import { findMove, findMoveInside, findRenumberedAround } from '../edits/moves.ts';
import { lineageOfStep } from '../program.ts';
import { type Branch, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import type { Chosen } from './parking.ts';
import { listPast, pastOf } from './past.ts';
import type { ReplayRequest } from './prepare.ts';
import type { Rewound } from './rewind.ts';

/** A branch that is rewound runs what the file has after that step, as it was asked to, but must stay in its case. */
export function findMoveRisk(
  run: { readonly program: Program; readonly state: State },
  { original, seen, tried, stillDead }: ReplayRequest,
  items: readonly Chosen[],
  rewound: Rewound['rewound'],
  target: Path | undefined,
): string | undefined {
  if (run.program === original) return undefined;
  const files = { original, program: run.program, seen, tried };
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
  const around = lineageOfStep(run.program, target).slice(1);
  return findMove(files, marks) ?? findRenumberedAround(files, around) ?? findMoveInside(files, left);
}
