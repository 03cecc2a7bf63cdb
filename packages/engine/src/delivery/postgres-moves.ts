import { type Db, moveJobs } from '@stepwell/store';
import { type BackendFactory, PostgresConnection, type PostgresConnectionOptions, PostgresQueueBackend } from 'bullmq';
import { Moves } from './moves.ts';
import { isOwnQueue } from './routes.ts';

export const postgresMoves =
  (db: Db): BackendFactory<PostgresQueueBackend, PostgresConnectionOptions> =>
  (queue, options) => {
    const backend = new PostgresQueueBackend(new PostgresConnection(options.connection), queue, options);
    return new Moves((moves) => moveJobs(db, queue, moves, !isOwnQueue(queue))).takeOver(backend);
  };
