import { filesIn, type Value, ValueError } from '@stepwell/expressions';
import pg from 'pg';
import { type ActionContext, ActionError } from '../action.ts';
import { PendingFiles, readWhole } from '../files/files.ts';
import { isLinkLocal, reasonOf } from '../http/addresses.ts';
import { Masker } from '../secrets/masker.ts';
import { cancelStatement, Pools, sqlError } from './pools.ts';
import type { Server } from './server.ts';
import { Session } from './session.ts';
import { runStatement, type Statement } from './statement.ts';
import type { ReadFile } from './values.ts';

const RESTORE_TIMEOUT_MS = 5000;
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

  /** No connection is held while files are read or stored, since that may need one from the same pooler. */
  async query(server: Server, text: string, params: readonly Value[], context: ActionContext): Promise<Value> {
    const given = params.flatMap(filesIn);
    const contents = await readWhole(given, "the size of the parameters' files", context);
    const byId = new Map(given.map(({ id }, at) => [id, contents[at]]));
    const readFile: ReadFile = ({ id }) => byId.get(id) as Buffer;
    const statement = { text, params, settings: server.settings, readFile, files: new PendingFiles() };
    const { result, released } = await this.#pools
      .connect(server)
      .then((client) => useOnce(client, statement, context))
      .catch((error) => Promise.reject(explain(error, server)));
    await statement.files.store(context);
    context.stopClock();
    await released;
    return result;
  }
}

/** Only a connection that has been wiped goes back to the pool. */
async function useOnce(client: pg.PoolClient, statement: Statement, context: ActionContext) {
  const session = new Session(client);
  try {
    context.signal.throwIfAborted();
    const result = await runStatement(client, session, statement, context).catch(async (error) => {
      if (!(error instanceof pg.DatabaseError)) await cancelStatement(client);
      throw error;
    });
    const timer = setTimeout(() => client.connection.stream.destroy(), RESTORE_TIMEOUT_MS);
    const released = session
      .restore()
      .finally(() => clearTimeout(timer))
      .then(
        () => client.release(),
        () => client.release(true),
      );
    return { result, released };
  } catch (error) {
    client.release(true);
    throw error;
  }
}

function explain(error: unknown, { password, config }: Server): unknown {
  if (!(error instanceof Error) || error instanceof ActionError || error instanceof ValueError) return error;
  const masker = new Masker(password ? [password] : []);
  if (!(error instanceof pg.DatabaseError)) {
    const message = `the connection to ${config.host}:${config.port} failed: ${reasonOf(error)}`;
    return sqlError(masker.text(message), CONNECTION_FAILURE, false);
  }
  const { message, detail, hint, severity, code = '' } = error;
  const mayPass = RETRYABLE.test(code) || (code === '08P01' && severity === 'FATAL' && !POOLER_REFUSAL.test(message));
  return sqlError(masker.text([message, detail, hint].filter(Boolean).join('; ')), code, !mayPass);
}
