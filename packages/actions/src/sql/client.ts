import { type Value, ValueError } from '@stepwell/expressions';
import pg from 'pg';
import type { ActionContext } from '../action.ts';
import { ActionError, invalidArguments, messageOf, permanentError } from '../errors.ts';
import { isLinkLocal } from '../http/addresses.ts';
import { Masker } from '../secrets/masker.ts';
import { unlessAborted } from '../timeout.ts';
import { InDoubt, mayHaveCommitted } from './doubt.ts';
import type { Execution } from './execution.ts';
import { cancelStatement, Pools, sqlError } from './pools.ts';
import type { Server } from './server.ts';
import { execute, prepare, type Statement } from './statement.ts';

const CONNECTION_FAILURE = '08006';
/** A lost or refused connection, a failure to serialise, and a deadlock. 08P01 is a wrong number of parameters. */
const RETRYABLE = /^(080..|53300|57P0[1235]|40001|40P01)$/;
/** PgBouncer gives all of its own errors that one code. Those that end the connection may pass, but for these. */
const POOLER_REFUSAL = /authentication failed|no such (database|user)|unsupported startup|SSL required|login rejected/;

export class SqlClient {
  readonly #pools: Pools;

  constructor(isRefused: (address: string) => boolean = isLinkLocal) {
    this.#pools = new Pools(isRefused);
  }

  async query(server: Server, statement: Statement, context: ActionContext): Promise<Value> {
    try {
      return await useOnce(await this.#pools.connect(server), statement, context);
    } catch (error) {
      throw explain(error, server);
    }
  }
}

const direct = new WeakSet<pg.PoolClient>();

/** Says whether it has. Behind a pooler, which has a process id of its own making, the wipe could reach another client's session. */
async function wipe(client: pg.PoolClient): Promise<boolean> {
  const ask = (text: string) => client.query({ text, query_timeout: 5000 } as pg.QueryConfig);
  if (
    !direct.has(client) &&
    (await ask('select pg_backend_pid() as pid')).rows[0].pid !== Reflect.get(client, 'processID')
  )
    return false;
  direct.add(client);
  await ask('discard all');
  return true;
}

/** Only a connection that has been wiped goes back to the pool. Closing any other rolls its statement back. */
async function useOnce(client: pg.PoolClient, statement: Statement, context: ActionContext): Promise<Value> {
  const { signal } = context;
  let isClean = false;
  let execution: Execution | undefined;
  const run = async (): Promise<Value> => {
    execution = await prepare(client, statement, context);
    return execute(client, execution, statement.as, context);
  };
  try {
    signal.throwIfAborted();
    const result = await unlessAborted(run(), signal).catch(async (error) => {
      // Ends the reading of its rows, and with that their draft.
      execution?.rows.destroy();
      if (!(error instanceof pg.DatabaseError)) await cancelStatement(client);
      const isInDoubt = execution && !signal.aborted && (await mayHaveCommitted(client, statement.sql, execution));
      throw isInDoubt ? new InDoubt(error) : error;
    });
    if (client.getTransactionStatus() !== 'I')
      throw invalidArguments('a transaction cannot span steps: make the changes in one statement, with WITH or DO');
    // The statement has succeeded. A connection that cannot be wiped is closed instead of reused.
    isClean = await wipe(client).catch(() => false);
    return result;
  } finally {
    client.release(!isClean);
  }
}

/** A permanent failure that is not in doubt has had no effect, so a batch may be sent again in halves. */
function explain(error: unknown, server: Server): unknown {
  if (error instanceof InDoubt) {
    const explained = explain(error.cause, server);
    if (!(explained instanceof ActionError)) return explained;
    const message = `${explained.message}; the statement may have committed, in whole or in part`;
    return new ActionError({ ...explained.failure, message, isInDoubt: true });
  }
  if (error instanceof ValueError) return permanentError(error.code, error.message);
  if (!(error instanceof Error) || error instanceof ActionError) return error;
  const { password, config } = server;
  const masker = new Masker(password ? [password] : []);
  if (!(error instanceof pg.DatabaseError)) {
    const message = `the connection to ${config.host}:${config.port} failed: ${messageOf(error)}`;
    return sqlError(masker.text(message), CONNECTION_FAILURE, false);
  }
  const { message, detail, hint, severity, code = '' } = error;
  const mayPass = RETRYABLE.test(code) || (code === '08P01' && severity === 'FATAL' && !POOLER_REFUSAL.test(message));
  return sqlError(masker.text([message, detail, hint].filter(Boolean).join('; ')), code, !mayPass);
}
