import type pg from 'pg';
import { invalidArguments } from '../action.ts';
import type { Setting } from './options.ts';
import { type Description, Pipeline, type Row } from './pipeline.ts';

/** Columns are read from Postgres's text for them, so these come last and no option overrides them. */
const FIXED: readonly Setting[] = [
  ['DateStyle', 'ISO'],
  ['client_encoding', 'UTF8'],
];

/** What a pooler has set on the session. It travels as bytes, since wiping the session may change the encoding. */
const READ_SETTINGS = `
  select convert_to(json_agg(pair order by place)::text, 'UTF8') from (
    select 1 as place, array[name, setting] as pair from pg_settings
    where source = 'session' and name not in ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')
    union all select 2, array['role', current_setting('role')]
  ) as found`;
const SET = `select set_config(pair ->> 0, pair ->> 1, false) from json_array_elements(convert_from($1, 'UTF8')::json) as pair`;

/**
 * One step's use of a connection. Unless `restore` succeeds, the connection must be closed: a pooler then closes its own,
 * which it finds in mid-statement, so no other client ever meets this step's settings, locks or temporary tables.
 */
export class Session {
  readonly #pipeline: Pipeline;
  #found: string | null | undefined;

  constructor(client: pg.PoolClient) {
    this.#pipeline = new Pipeline(client);
  }

  /** The settings commit first, so that they govern the statement's transaction from its start. */
  async prepare(text: string, settings: readonly Setting[]): Promise<Description> {
    const pipeline = this.#pipeline;
    const [, , , description] = await Promise.all([
      pipeline.run(READ_SETTINGS, [], ([found]) => {
        this.#found = found;
      }),
      pipeline.run(SET, [Buffer.from(JSON.stringify([...settings, ...FIXED]))]),
      this.commit(),
      pipeline.describe(text),
    ]);
    return description;
  }

  /** Gives the number of rows, where the server tells it. */
  async execute(values: readonly unknown[], onRow: (row: Row) => void): Promise<number | undefined> {
    const tag = await this.#pipeline.execute(values, onRow);
    if (tag === 'BEGIN' || tag === 'START TRANSACTION')
      throw invalidArguments('a transaction cannot span steps: make the changes in one statement, with WITH or DO');
    const [count] = /\d+$/.exec(tag) ?? [];
    return count === undefined ? undefined : Number(count);
  }

  /** BEGIN adopts the work that is under way. COMMIT alone would put a warning in the server's log. */
  async commit(): Promise<void> {
    await Promise.all([this.#pipeline.run('begin'), this.#pipeline.run('commit')]);
  }

  /** Wipes the session, and puts back the settings that it had. A Sync sent with them would free it even if they failed. */
  async restore(): Promise<void> {
    await Promise.all([this.#pipeline.run('discard all'), this.#pipeline.run(SET, [this.#found])]);
    await this.#pipeline.sync();
  }
}
