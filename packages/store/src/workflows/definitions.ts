import { sql } from 'kysely';
import { insertRows, Prepared } from '../sql/rows.ts';
import { lookingUpTogether } from '../sql/together.ts';
import { type Db, type DefinitionRow, type PublishedWorkflow, TABLES } from '../tables/index.ts';

export async function saveDefinition(db: Db, definition: DefinitionRow): Promise<void> {
  await db
    .insertInto('stepwell.definitions')
    .values(definition)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readDefinition(db: Db, hash: string): Promise<DefinitionRow> {
  return db.selectFrom('stepwell.definitions').selectAll().where('hash', '=', hash).executeTakeFirstOrThrow();
}

export async function listWorkflows(db: Db): Promise<PublishedWorkflow[]> {
  return db.selectFrom('stepwell.workflows').selectAll().orderBy('name').execute();
}

const NAMED = new Prepared<Pick<PublishedWorkflow, 'name' | 'definition'>>(
  sql`select name, definition from stepwell.workflows where name = any((select ${null}::text[])::text[])`,
);
const findNamed = lookingUpTogether(
  (db, names) => NAMED.execute(db, [names]),
  ({ name }) => name,
);

/** The hash of a published workflow's definition. */
export async function findWorkflow(db: Db, name: string): Promise<string | undefined> {
  return (await findNamed(db, [name]))[0]?.definition;
}

/** Makes these the only published workflows. */
export async function replaceWorkflows(db: Db, workflows: readonly PublishedWorkflow[]): Promise<void> {
  await sql`
    with removed as (delete from stepwell.workflows where name <> all(${workflows.map(({ name }) => name)}::text[]))
    ${insertRows('workflows', TABLES.workflows, workflows)}
    on conflict (name) do update set definition = excluded.definition, layer = excluded.layer
    where (workflows.definition, workflows.layer) is distinct from (excluded.definition, excluded.layer)
  `.execute(db);
}
