import type pg from 'pg';

/** A statement that starts with this is kept on its connection. */
export const PREPARED = '/* prepared */';

/** A connection's memory grows with its statements. At this many it drops them all, so that those in use get their places back. */
const MAX_STATEMENTS = 150;

/** A plan that was made for a small table may scan all of it, so none is kept for longer than a table takes to grow. */
const PLAN_LIFE_MS = 3000;

/** Sends statements on one connection. */
export class Statements {
  readonly #names = new Map<string, string>();
  /** The driver remembers each name as prepared, so none is used twice. */
  #count = 0;
  #plannedAt = performance.now();

  constructor(private readonly client: Pick<pg.ClientBase, 'query'>) {}

  async query(text: string, values?: unknown[], types?: pg.CustomTypesConfig): Promise<pg.QueryResult> {
    if (!text.startsWith(PREPARED)) return this.client.query({ text, values, types });
    if (!this.#names.has(text)) {
      if (this.#names.size === MAX_STATEMENTS) {
        this.#names.clear();
        await this.client.query('deallocate all');
      }
      this.#count += 1;
      this.#names.set(text, `s${this.#count}`);
    }
    if (performance.now() - this.#plannedAt > PLAN_LIFE_MS) {
      this.#plannedAt = performance.now();
      await this.client.query('discard plans');
    }
    return this.client.query({ text, values, types, name: this.#names.get(text) });
  }
}
