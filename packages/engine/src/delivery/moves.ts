// BullMQ moves one job at a time, and each move looks after features that Stepwell does not use, such as events, parents
// and rate limits. Stepwell's backends for it make the three moves of every job in batches, and leave all else to BullMQ.
import type { JobMoves, JobRow } from '@stepwell/store';
import type { IQueueBackend } from 'bullmq';
import { Batcher } from '../batcher.ts';

/** BullMQ's default, for which its workers time their renewals. */
const LOCK_MS = 30_000;

interface Move {
  readonly added?: JobRow;
  readonly done?: JobMoves['done'][number];
  /** For the job to take. */
  readonly token?: string;
  taken?: Taken;
}

export type MovingBackend = Pick<IQueueBackend, 'addJob' | 'moveToActive' | 'moveToCompleted'>;

type Taken = Pick<JobRow, 'id' | 'data'>;

/** What BullMQ expects of a fetch: the job, its id, and two delays that Stepwell's queues never have. */
const toFetched = (job: Taken | undefined): unknown[] =>
  job ? [{ id: job.id, name: 'task', data: job.data, opts: {} }, job.id, 0, 0] : [null, '', 0, 0];

/** The moves of one queue. Of those that are asked for together, the additions come first. */
export class Moves {
  readonly #batches: Batcher<Move, void>;

  constructor(send: (moves: JobMoves) => Promise<readonly (Taken | undefined)[]>) {
    this.#batches = new Batcher(async (moves) => {
      const taking = moves.filter(({ token }) => token !== undefined);
      const taken = await send({
        added: moves.flatMap(({ added }) => added ?? []),
        done: moves.flatMap(({ done }) => done ?? []),
        tokens: taking.map(({ token }) => token as string),
        lockMs: LOCK_MS,
      });
      for (const [at, move] of taking.entries()) move.taken = taken[at];
    });
  }

  /** Has a backend of BullMQ's make its moves here. */
  takeOver<Backend extends IQueueBackend>(backend: Backend): Backend {
    const overrides: MovingBackend = {
      addJob: ({ data, opts }, id) =>
        this.#batches.add({ added: { id, data, priority: opts.priority ?? 0 } }).then(() => id),
      moveToActive: (token) => this.#take({ token }),
      // A completed job is removed, unless it has stalled and is no longer this token's.
      moveToCompleted: async ({ id = '' }, _result, _keep, token, takesNext) => {
        const next = await this.#take({ done: { id, token }, token: takesNext ? token : undefined });
        return { result: takesNext ? next : undefined, finishedOn: Date.now() };
      },
    };
    return Object.assign(backend, overrides);
  }

  #take(move: Move): Promise<unknown[]> {
    return this.#batches.add(move).then(() => toFetched(move.taken));
  }
}
