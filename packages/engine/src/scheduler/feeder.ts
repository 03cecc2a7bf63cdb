// Gives a backlog its jobs a window at a time, and makes workflows of one priority share the workers. A job that is in the
// broker already is not added twice, so neither needs a record of which tasks have one.
import { countRunning, type Line, listHeads, listLines, type WaitingLine } from '@stepwell/store';
import { type Level, levelsOf, usualPriority } from '../delivery/jobs.ts';
import type { Engine } from '../engine.ts';

export const FEED_MS = 500;
/** A younger task's job may be on its way to the broker, or have just left it. */
const ON_ITS_WAY_MS = 250;
/** Workflows take turns once a task has waited this long. */
const CONTENDED_MS = 1000;
const MOST_TURNS = 64;

type Running = Line & { readonly count: number };

interface Contest {
  /** The lines that may get turns, with how many tasks of each are running. */
  readonly waiting: readonly Running[];
  /** The priority of their turns. */
  readonly priority: number;
  readonly share: number;
}

const isBulk = ({ priority }: Line): boolean => priority !== usualPriority(priority);
const isContended = ({ waited_ms }: WaitingLine): boolean => waited_ms >= CONTENDED_MS;
const nameOf = ({ priority, workflow }: Line): string => `${priority} ${workflow}`;
const totalOf = (lines: readonly Running[]): number => lines.reduce((sum, { count }) => sum + count, 0);

/** Bulk tasks take turns at the usual rank only where tasks of that rank have a backlog or most of the slots, and would starve them. */
function contestOf(level: Level<WaitingLine>, all: readonly Running[]): Contest | undefined {
  const usual = usualPriority(level[0].priority);
  const running = all.filter(({ queue, priority }) => queue === level[0].queue && usualPriority(priority) === usual);
  const counts = new Map(running.map((line) => [nameOf(line), line.count]));
  const isCrowded = level.some(isBulk) && 2 * totalOf(running.filter(isBulk)) < totalOf(running);
  const priority = isCrowded ? usual : Math.max(...level.filter(isContended).map((line) => line.priority));
  const lines = level.map((line) => ({ ...line, count: counts.get(nameOf(line)) ?? 0 }));
  const rivals = new Map([...(isCrowded ? running : []), ...lines].map((line) => [nameOf(line), line]));
  if (rivals.size === 1) return undefined;
  const share = Math.max(Math.ceil(totalOf([...rivals.values()]) / rivals.size), 1);
  return { waiting: lines.filter((line) => line.priority <= priority), priority, share };
}

export class Feeder {
  /** By level, how many times its share each workflow is given at once. It grows while quick steps use that up within a round. */
  #turns = new Map<string, number>();

  constructor(private readonly engine: Engine) {}

  async feed(): Promise<void> {
    const { db, broker, family } = this.engine;
    const lines = await listLines(db, ON_ITS_WAY_MS, broker.window.size, family);
    await broker.makeRoom(lines.map((line) => line.queue));
    for (const level of levelsOf(lines).values()) {
      const depth = await broker.depth(level[0].queue, level[0].priority);
      if (!depth) return;
      await this.#refill(level, depth.usual);
    }
    const turns = new Map<string, number>();
    let running: Running[] | undefined;
    for (const [key, level] of levelsOf(lines, usualPriority)) {
      const isAlone = level.length === 1 && !isBulk(level[0]);
      if (isAlone || !level.some(isContended)) continue;
      running ??= await countRunning(db);
      const contest = contestOf(level, running);
      if (!contest) continue;
      const depth = await broker.depth(level[0].queue, contest.priority);
      const before = this.#turns.get(key) ?? 0.5;
      turns.set(key, depth?.turn === 0 ? Math.min(before * 2, MOST_TURNS) : Math.max(before / 2, 1));
      await this.#share(contest, turns.get(key) as number);
    }
    this.#turns = turns;
  }

  /** It fills to twice the window, so that new tasks find that full and do not overtake the backlog. */
  async #refill(level: Level<WaitingLine>, depth: number): Promise<void> {
    const { db, broker, family } = this.engine;
    if (depth >= broker.window.size || depth >= level.reduce((sum, { waiting }) => sum + waiting, 0)) return;
    const count = 2 * broker.window.size;
    await broker.feed(
      await listHeads(
        db,
        level.map((line) => ({ ...line, count })),
        count,
        family,
      ),
      'usual',
    );
  }

  /** A line that has no more than its share of the running tasks gets jobs ahead of the others, and one that has none ahead of those. */
  async #share({ waiting, priority, share }: Contest, turns: number): Promise<void> {
    const { db, broker, family } = this.engine;
    const heads = async (most: number, count: number) => {
      const lines = waiting.flatMap((line) => (line.count <= most ? { ...line, count } : []));
      const tasks = lines.length > 0 ? await listHeads(db, lines, broker.window.size, family) : [];
      return tasks.map((task) => ({ ...task, priority }));
    };
    await broker.feed(await heads(0, 1), 'first');
    await broker.feed(await heads(share, share * turns), 'turn');
  }
}
