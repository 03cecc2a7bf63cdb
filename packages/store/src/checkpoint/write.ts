import { sql } from 'kysely';
import { foldedLater, foldedParametersOf, givenLater, Prepared, parametersOf } from '../sql/rows.ts';
import type { Db } from '../tables/index.ts';
import { usesIn } from './blob-uses.ts';
import { HOLDS, PRECONDITION, type Precondition, preconditionParameters } from './precondition.ts';
import { PARTS, type Writes } from './writes.ts';

const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];
const STATEMENTS = new Map<string, Prepared<{ revision: string }>>();

function statementFor(parts: typeof PART_NAMES, firstParameter: number): Prepared<{ revision: string }> {
  const hasPrecondition = firstParameter > 1;
  const key = `${hasPrecondition} ${parts}`;
  const known = STATEMENTS.get(key);
  if (known) return known;
  const condition = hasPrecondition ? HOLDS : sql`true`;
  let parameter = firstParameter;
  const changes = parts.map((name) => {
    const { columns, statement, isFolded } = PARTS[name];
    const source = isFolded ? foldedLater(columns, condition, parameter) : givenLater(columns, condition);
    parameter += Object.keys(columns).length;
    return sql`${sql.id(name)} as (${statement(source)})`;
  });
  const prepared = new Prepared<{ revision: string }>(sql`
    with ${sql.join(hasPrecondition ? [PRECONDITION, ...changes] : changes)}
    select pg_current_xact_id()::xid as revision where ${condition}`);
  STATEMENTS.set(key, prepared);
  return prepared;
}

/**
 * One statement, however many runs and tasks there are. Its parts all see the tables as they were before it. It gives the
 * revision of the runs that it has written, and writes nothing where a precondition does not hold.
 */
export async function write(db: Db, writes: Writes, precondition?: Precondition): Promise<string | undefined> {
  writes.blobUses = usesIn(writes);
  const parts = PART_NAMES.filter((name) => writes[name].length > 0);
  if (parts.length === 0) return undefined;
  const parameters = precondition ? preconditionParameters(precondition) : [];
  const statement = statementFor(parts, parameters.length + 1);
  for (const name of parts) {
    const { columns, isFolded } = PARTS[name];
    parameters.push(...(isFolded ? foldedParametersOf : parametersOf)<object>(columns, writes[name]));
  }
  return (await statement.execute(db, parameters))[0]?.revision;
}
