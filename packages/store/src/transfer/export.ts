import { sql } from 'kysely';
import { readVersion } from '../migrations/migrate.ts';
import { inSnapshot } from '../sql/snapshot.ts';
import type { Db } from '../tables/index.ts';
import { listSequences, listTables, settleSession, type Table } from './catalog.ts';
import { FORMAT, type Transferred, writeLines } from './format.ts';

const ROWS_AT_ONCE = 500;
/** A larger row is read on its own, which bounds the size of a page. */
const SMALL_ROW_BYTES = 32 * 1024;

/** Writes all that the database held at one moment to a new file. */
export function exportDatabase(db: Db, file: string): Promise<Transferred> {
  return writeLines(file, (write) =>
    inSnapshot(db, async (snapshot) => {
      await settleSession(snapshot);
      await write([JSON.stringify({ ...FORMAT, schema: await readVersion(snapshot) })]);
      const moved = { rows: 0, runs: 0 };
      for (const table of await listTables(snapshot)) {
        await write([JSON.stringify({ table: table.name, columns: table.columns })]);
        for await (const lines of readRows(snapshot, table)) {
          await write(lines);
          moved.rows += lines.length;
          if (table.name === 'runs') moved.runs += lines.length;
        }
      }
      // Sequences know no snapshot. Read last, they are past every value in the rows.
      await write((await listSequences(snapshot)).map((sequence) => JSON.stringify(sequence)));
      return moved;
    }),
  );
}

/** Each value stays the text that Postgres gives for it, so nothing is parsed, rounded or reordered on the way. */
async function* readRows(db: Db, { name, columns }: Table): AsyncGenerator<string[]> {
  const texts = sql.join(columns.map((column) => sql`${sql.id(column)}::text`));
  const all = sql`select ctid, to_json(array[${texts}])::text as line from ${sql.id('stepwell', name)}`;
  await sql`
    declare exported no scroll cursor for
    select ctid::text as place, case when octet_length(line) <= ${sql.lit(SMALL_ROW_BYTES)} then line end as line
    from (${all} offset 0) as lines`.execute(db);
  for (let count = ROWS_AT_ONCE; count === ROWS_AT_ONCE; ) {
    const page = sql<{ place: string; line: string | null }>`fetch ${sql.lit(ROWS_AT_ONCE)} from exported`;
    const { rows } = await page.execute(db);
    count = rows.length;
    yield rows.flatMap(({ line }) => line ?? []);
    for (const { place } of rows.filter(({ line }) => line === null))
      yield (await sql<{ line: string }>`${all} where ctid = ${place}::tid`.execute(db)).rows.map(({ line }) => line);
  }
  await sql`close exported`.execute(db);
}
