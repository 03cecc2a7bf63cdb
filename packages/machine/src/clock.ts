import type { Context } from './context.ts';

/** Gives the run `leftMs` from now, if it has a timeout. */
export function startClock(context: Context, leftMs: number | undefined): void {
  const { header } = context.state;
  header.clock = undefined;
  if (leftMs === undefined) return;
  const timer = { task: context.state.nextNumber(), dueAt: context.world.now + leftMs };
  header.clock = timer;
  context.command({ kind: 'setTimer', ...timer, isTimeout: true });
}

/** The run's clock stands still while all that it does is wait for a person or a signal, and while a replay is paused. */
export function adjustClock(context: Context): void {
  const { state, world } = context;
  const { clock } = state.header;
  if (!clock) return;
  const isStill = state.header.pausedBy !== undefined || state.isWaiting;
  if ('leftMs' in clock) {
    if (!isStill) startClock(context, clock.leftMs);
  } else if (isStill) {
    context.command({ kind: 'clearTimer', ...clock });
    state.header.clock = { leftMs: clock.dueAt - world.now };
  }
}

export function creditClock(context: Context, ms: number): void {
  const { header } = context.state;
  const { clock } = header;
  if (!clock) return;
  if ('leftMs' in clock) header.clock = { leftMs: clock.leftMs + ms };
  else {
    context.clearTimer(clock.task);
    startClock(context, clock.dueAt - context.world.now + ms);
  }
}
