import type pg from 'pg';

/** A statement that starts with this is kept on its connection. */
export const PREPARED = '/* prepared */';

/** A connection's memory grows with its statements. Any beyond these are planned each time. */
const MAX_STATEMENTS = 100;

/** A plan that was made for a small table may scan all of it, so none is kept for longer than a table takes to grow. */
const PLAN_LIFE_MS = 3000;

/** Sends statements on one connection. */
export class Statements {
  readonly #names = new Map<string, string>();
  #plannedAt = performance.now();

  constructor(private readonly client: Pick<pg.ClientBase, 'query'>) {}

  async query(text: string, values?: unknown[], types?: pg.CustomTypesConfig): Promise<pg.QueryResult> {
    if (!text.startsWith(PREPARED)) return this.client.query({ text, values, types });
    if (!this.#names.has(text) && this.#names.size < MAX_STATEMENTS) this.#names.set(text, `s${this.#names.size}`);
    if (performance.now() - this.#plannedAt > PLAN_LIFE_MS) {
      this.#plannedAt = performance.now();
      await this.client.query('discard plans');
    }
    return this.client.query({ text, values, types, name: this.#names.get(text) });
  }
}
