import { type Value, ValueError } from '@stepwell/expressions';
import pg from 'pg';
import type { ActionContext } from '../action.ts';
import { ActionError, invalidArguments, messageOf } from '../errors.ts';
import { isLinkLocal } from '../http/addresses.ts';
import { Masker } from '../secrets/masker.ts';
import { cancelStatement, Pools, sqlError } from './pools.ts';
import type { Server } from './server.ts';
import { runStatement } from './statement.ts';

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

  async query(server: Server, text: string, params: readonly Value[], context: ActionContext): Promise<Value> {
    try {
      return await useOnce(await this.#pools.connect(server), text, params, context);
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

/** Only a connection that has been wiped goes back to the pool. */
async function useOnce(
  client: pg.PoolClient,
  text: string,
  params: readonly Value[],
  context: ActionContext,
): Promise<Value> {
  let isClean = false;
  try {
    context.signal.throwIfAborted();
    const result = await runStatement(client, text, params, context).catch(async (error) => {
      if (!(error instanceof pg.DatabaseError)) await cancelStatement(client);
      throw error;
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

function explain(error: unknown, { password, config }: Server): unknown {
  if (!(error instanceof Error) || error instanceof ActionError || error instanceof ValueError) return error;
  const masker = new Masker(password ? [password] : []);
  if (!(error instanceof pg.DatabaseError)) {
    const message = `the connection to ${config.host}:${config.port} failed: ${messageOf(error)}`;
    return sqlError(masker.text(message), CONNECTION_FAILURE, false);
  }
  const { message, detail, hint, severity, code = '' } = error;
  const mayPass = RETRYABLE.test(code) || (code === '08P01' && severity === 'FATAL' && !POOLER_REFUSAL.test(message));
  return sqlError(masker.text([message, detail, hint].filter(Boolean).join('; ')), code, !mayPass);
}
