// Starts a run for each past tick of a workflow's schedules.
import type { BulkProgress, Parsed } from '@stepwell/contract';
import {
  type Definition,
  digestsAt,
  firingOfTick,
  inspectRateLimits,
  launching,
  runsOfSchedule,
  scheduleDigest,
  toDefinitionRow,
} from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import { firstTicks, type Program, type Schedule } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import type { Context } from '../context.ts';
import { Problem } from '../errors.ts';
import { readSpan } from '../runs/span.ts';
import { type Proposal, SAMPLE } from './begin.ts';
import { type Round, RoundOver, settleWithWork } from './round.ts';

const MAX_TICKS = 100_000;

type Request = Parsed<'bulks.backfill'>;

const WHY_SKIPPED = {
  ran: { one: 'It has a run already.', many: 'that have a run already' },
  pruned: { one: 'It may have had a run that has been pruned.', many: 'that may have had a run which has been pruned' },
};

/** Schedules that are alike each have a run for a tick that they share, so the nth of them needs more than n - 1. */
function whySkipped(schedules: readonly Schedule[], { tick, schedule }: store.Tick, { runs, pruned }: store.TickRuns) {
  const time = tick.getTime();
  if (runs.has(time)) {
    const digest = scheduleDigest(schedules[schedule] as Schedule);
    const earlier = digestsAt(schedules.slice(0, schedule), time).filter((other) => other === digest);
    if (runsOfSchedule(digest, schedules, time, runs.get(time)).length > earlier.length) return WHY_SKIPPED.ran;
  }
  return pruned && pruned.first <= tick && tick <= pruned.last ? WHY_SKIPPED.pruned : undefined;
}

/** Oldest first, and none that is still to come. */
function ticksOf(schedules: readonly Schedule[], { since, until, zone }: Request, now: Date): store.Tick[] {
  const ticks: store.Tick[] = [];
  for (const [schedule, timetable] of schedules.entries()) {
    const span = readSpan({ since, until, zone: zone ?? timetable.zone }, now);
    const last = Math.min(now.getTime(), Number(span.before ?? Number.POSITIVE_INFINITY) - 1);
    for (const time of firstTicks(timetable, MAX_TICKS + 1 - ticks.length, Number(span.since) - 1, last))
      ticks.push({ tick: new Date(time), schedule });
    if (ticks.length > MAX_TICKS)
      throw new Problem(
        'too_large',
        `A backfill takes at most ${formatCount(MAX_TICKS)} ticks: ask for a shorter span.`,
      );
  }
  return ticks.sort((a, b) => Number(a.tick) - Number(b.tick));
}

export function schedulesOf({ name, schedules = [], isDeprecated }: Program): readonly [Schedule, ...Schedule[]] {
  const [first, ...others] = schedules;
  if (!first) throw new Refusal(`${name} ${isDeprecated ? 'is deprecated, so it ' : ''}has no schedule in its file.`);
  return [first, ...others];
}

/** A tick that has a run never comes to lack one, so a kept count is bound by its time and its version alone. */
export function proposeBackfill({ engine }: Context, definition: Definition, request: Request): Proposal {
  const { name } = definition.program;
  let wanted: store.Tick[] = [];
  const look: Proposal['look'] = async (now) => {
    const schedules = schedulesOf(definition.program);
    const ticks = ticksOf(schedules, request, now);
    const runs = await store.readTickRuns(engine.db, name, ticks[0]?.tick ?? now, ticks.at(-1)?.tick ?? now);
    const reasons = ticks.map((tick) => (request.again ? undefined : whySkipped(schedules, tick, runs)));
    wanted = ticks.filter((_, at) => !reasons[at]);
    const notes = Object.values(WHY_SKIPPED).flatMap((why) => {
      const count = reasons.filter((reason) => reason === why).length;
      return count > 0 ? `Ticks ${why.many} are left out, unless you give "again": ${formatCount(count)}.` : [];
    });
    return { count: wanted.length, sample: wanted.slice(0, SAMPLE).map(({ tick }) => tick.toISOString()), notes };
  };
  const enter: Proposal['enter'] = (db, id) => store.enterTicks(db, id, name, wanted).then(() => wanted.length);
  return { action: 'backfill', request, definition, targets: [definition], look, enter };
}

async function obstacleOf(db: store.Db, program: Program, { overlap }: Schedule): Promise<BulkProgress['obstacle']> {
  const busy = (overlap === 'skip' || program.cooldown) && (await store.findUnfinishedRun(db, program.name));
  if (busy && overlap === 'skip')
    return { run: busy.id, message: `Its next tick waits until run ${busy.id} has ended.` };
  const { refusal } = await inspectRateLimits(db, program);
  return refusal ? { run: busy ? busy.id : null, message: `Its next tick waits for a limit: ${refusal}.` } : null;
}

/** What keeps a backfill's next tick from starting. */
export async function findObstacle(db: store.Db, bulk: string): Promise<BulkProgress['obstacle']> {
  const [[next] = []] = await store.listNextGroups(db, bulk, 1);
  const { program }: Definition = JSON.parse(await store.readBulkDefinition(db, bulk));
  return next ? obstacleOf(db, program, program.schedules?.[next.schedule ?? 0] as Schedule) : null;
}

/** A tick waits for what would make the schedule skip or reject it, since a backfill is asked for in order to miss none. */
export function startTick(
  { engine, asker, request, definition }: Round<Request>,
  entries: readonly store.BulkEntry[],
): Promise<void> {
  const [entry] = entries as [store.BulkEntry & store.Tick];
  const row = toDefinitionRow(definition as Definition);
  const { program } = definition as Definition;
  const { name, schedules = [] } = program;
  const schedule = schedules[entry.schedule] as Schedule;
  return launching(engine, async ({ db, start }) => {
    await store.lockTicks(db, name, 'backfill');
    const skipped =
      !request.again && whySkipped(schedules, entry, await store.readTickRuns(db, name, entry.tick, entry.tick));
    if (skipped) return settleWithWork(db, entries, { outcome: 'skipped', message: skipped.one });
    if (await obstacleOf(db, program, schedule)) throw new RoundOver();
    const key = uuid();
    await settleWithWork(db, entries, { outcome: 'done', run: key, run_id: key, root: key, is_under_way: true });
    await store.saveDefinition(db, row);
    const starting = {
      key,
      definition: row.hash,
      program,
      startedBy: asker.actor,
      lineage: { starters: [asker.actor] },
    };
    await start({ ...firingOfTick(schedule, entry.tick.getTime()), ...starting });
  });
}
