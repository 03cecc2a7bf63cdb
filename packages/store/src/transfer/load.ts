import { sql } from 'kysely';
import { StoreError } from '../connection/errors.ts';
import type { Db } from '../tables/index.ts';
import { listSequences, type Table } from './catalog.ts';
import { damaged, type Transferred } from './format.ts';

const BATCH = { rows: 2000, characters: 4 * 1024 * 1024 };

type Row = readonly unknown[];

export function parseLine(file: string, line: string): Record<string, unknown> | unknown[] {
  try {
    return Object(JSON.parse(line));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw damaged(file, 'a line is not JSON');
  }
}

/** Stores an export's rows and sequences. Names and types come from the database; the file gives only values. */
export async function loadLines(
  db: Db,
  file: string,
  tables: readonly Table[],
  lines: AsyncIterable<string>,
): Promise<Transferred> {
  const sequences = (await listSequences(db)).map(({ sequence }) => sequence);
  const counts = new Map<string, number>();
  let table: Table | undefined;
  let batch: Row[] = [];
  let characters = 0;

  const refuse = (error: Error): never => {
    throw error instanceof StoreError ? error : damaged(file, error.message);
  };
  const flush = async (): Promise<void> => {
    if (!table || batch.length === 0) return;
    await insert(db, table, batch).catch(refuse);
    counts.set(table.name, (counts.get(table.name) ?? 0) + batch.length);
    [batch, characters] = [[], 0];
  };

  for await (const line of lines) {
    const entry = parseLine(file, line);
    if (Array.isArray(entry)) {
      if (entry.length !== table?.columns.length) throw damaged(file, 'a row does not fit its table');
      batch.push(entry);
      characters += line.length;
      if (batch.length >= BATCH.rows || characters >= BATCH.characters) await flush();
      continue;
    }
    await flush();
    table = tables.find(({ name, columns }) => name === entry.table && `${columns}` === `${entry.columns}`);
    const sequence = sequences.find((name) => name === entry.sequence);
    if (!table && !sequence) throw damaged(file, 'it has a table or a sequence that its schema version lacks');
    if (sequence && entry.value !== null)
      await sql`select setval(format('stepwell.%I', ${sequence}::text), ${entry.value})`.execute(db).catch(refuse);
  }
  await flush();

  for (const [name, count] of counts)
    if (count >= BATCH.rows) await sql`analyze ${sql.id('stepwell', name)}`.execute(db);
  return { rows: [...counts.values()].reduce((sum, count) => sum + count, 0), runs: counts.get('runs') ?? 0 };
}

async function insert(db: Db, { name, columns, types }: Table, rows: readonly Row[]): Promise<void> {
  const names = sql.join(columns.map((column) => sql.id(column)));
  const values = sql.join(columns.map((column, index) => sql`${sql.id(column)}::${sql.raw(String(types[index]))}`));
  const arrays = sql.join(columns.map((_, index) => sql`${rows.map((row) => row[index])}::text[]`));
  await sql`
    insert into ${sql.id('stepwell', name)} (${names}) overriding system value
    select ${values} from unnest(${arrays}) as given (${names})`.execute(db);
}
