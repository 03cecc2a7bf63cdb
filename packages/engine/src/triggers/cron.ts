import { firstTicks, lastTicks, type Rule, type Schedule } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import { findUnfinishedRun, lockDueSchedules, lockTicks, moveSchedule, readTickRuns } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { launching } from './launch.ts';
import { dueAfter } from './rows.ts';
import { firingOfTick, runsOfSchedule } from './ticks.ts';

const BATCH = 20;
/** How many of the ticks that were missed still fire, counting from the latest. */
const CAUGHT_UP: Record<Schedule['catchup'], number> = { none: 0, last: 1, all: 100 };
/**
 * A tick is missed if it came before this scheduler did. One that is less late than the least was not, since another
 * scheduler may be about to fire it; one that is later than the most was, in an outage or on a laptop that slept.
 * One that is later than a hiccup was missed if the next is due as well.
 */
const LATENESS_MS = { least: 1000, hiccup: 3000, most: 60_000 };

/** Ticks up to this time were missed. */
function missedUntil(schedule: Schedule, after: number, now: number, uptimeMs: number): number {
  const tooLate = now - Math.min(Math.max(uptimeMs, LATENESS_MS.least), LATENESS_MS.most);
  if (after >= now - LATENESS_MS.hiccup) return tooLate;
  const [latest = now] = lastTicks(schedule, 1, after, now);
  return Math.max(tooLate, Math.min(latest - 1, now - LATENESS_MS.hiccup));
}

/** That run does another tick's work, so this tick must not pass unnoticed. */
const besideBackfill = (run: string): Failure => ({
  code: 'rate_limited',
  message: `run ${run} of a backfill has not ended, and the schedule has "overlap: skip"`,
});

/** Fires schedules that are due. Each moves on in the transaction that stores its runs, so a tick has exactly one. */
export function fireSchedules(engine: Engine, uptimeMs: number): Promise<void> {
  return launching(engine, async ({ db, now, start }) => {
    for (const row of await lockDueSchedules(db, now, BATCH)) {
      const { definition, workflow } = row;
      const { program } = await engine.definitions.get(db, definition);
      const { schedule, inputJson } = JSON.parse(row.rule) as Extract<Rule, { schedule: Schedule }>;
      // The time in which its folder was not active has no ticks to catch up on.
      const after = Math.max(row.due_at.getTime() - 1, row.active_since?.getTime() ?? 0);
      const onTimeFrom = Math.max(
        missedUntil(schedule, after, now.getTime(), uptimeMs),
        Math.min(Number(row.unpaused_at), now.getTime()),
      );
      const [firstMissed] = after < onTimeFrom ? firstTicks(schedule, 1, after, onTimeFrom) : [];
      const missed = firstMissed ? lastTicks(schedule, CAUGHT_UP[schedule.catchup], after, onTimeFrom) : [];
      const onTime = firstTicks(schedule, Number.POSITIVE_INFINITY, Math.max(after, onTimeFrom), now.getTime());
      if (firstMissed && missed[0] !== firstMissed) {
        const policy = `"catchup: ${schedule.catchup}" fires ${missed.length} of them`;
        engine.log('info', `${workflow} has missed ticks since ${new Date(firstMissed).toISOString()}; ${policy}.`);
      }

      const ticks = [...missed, ...onTime];
      await lockTicks(db, workflow, 'schedule');
      const { runs } = await readTickRuns(db, workflow, new Date(ticks[0] ?? now), now);
      for (const tick of ticks) {
        const firing = { ...firingOfTick(schedule, tick), definition, program, inputJson };
        const own = runsOfSchedule(firing.schedule, program.schedules ?? [], tick, runs.get(tick));
        if (own.some(({ is_backfilled }) => is_backfilled)) continue;
        const busy = schedule.overlap === 'skip' && (await findUnfinishedRun(db, workflow));
        if (!busy) await start(firing);
        else if (busy.is_backfilled) await start({ ...firing, refusal: besideBackfill(busy.id) });
        else engine.log('info', `${workflow} skips its tick of ${firing.cause.subject}: run ${busy.id} has not ended.`);
      }
      await moveSchedule(db, row, dueAfter(schedule, now));
    }
  });
}
