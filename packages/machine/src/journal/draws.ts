// The clock and randomness as expressions see them. An onward pass gets what the run got, or each new UUID or timestamp
// would make a finished effect look like another one.
import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { World } from '../protocol.ts';
import { type Branch, currentPath } from '../state/branch.ts';
import type { Drawn } from './records.ts';
import { isJournaled, roundOf } from './rounds.ts';

/** Gives what was drawn before for as long as that lasts, and keeps all that it gives. */
export class Draws {
  drawn: Drawn | undefined;

  constructor(
    private readonly world: World,
    private readonly before?: Drawn,
  ) {}

  now(): number {
    this.drawn ??= {};
    this.drawn.now ??= this.before?.now ?? this.world.now;
    return this.drawn.now;
  }

  random(): number {
    this.drawn ??= {};
    this.drawn.random ??= [];
    const number = this.before?.random?.[this.drawn.random.length] ?? this.world.random();
    this.drawn.random.push(number);
    return number;
  }
}

/** The draws of a move that is no call. A call keeps its own with its attempt. */
export interface MoveDraws {
  readonly draws: Draws;
  readonly path: Path;
  readonly round: string | undefined;
  /** They are in the journal already. */
  readonly isNoted: boolean;
}

export function drawsOfMove(context: Context, branch: Readonly<Branch>): Draws {
  if (!context.moveDraws) {
    const path = currentPath(branch) ?? '';
    const round = roundOf(context, branch);
    const note = context.journal?.note('drawn', branch.entry?.id ?? null, path, () => round);
    if (note) context.journal?.use(note);
    const draws = new Draws(context.world, note?.facts.drawn);
    context.moveDraws = { draws, path, round, isNoted: note !== undefined };
  }
  return context.moveDraws.draws;
}

/** Notes what the move drew. One that failed draws anew when it is replayed, unless a part of it has taken effect. */
export function endMove(context: Context, branch: Branch, hasFailed: boolean): void {
  const { moveDraws } = context;
  if (!moveDraws) return;
  context.moveDraws = undefined;
  if (moveDraws.isNoted || (hasFailed && !branch.mark?.assigned) || !isJournaled(context)) return;
  const { draws, path, round } = moveDraws;
  context.note({ kind: 'drawn', item: branch.entry?.id ?? null, path, facts: { drawn: draws.drawn, round } });
}
