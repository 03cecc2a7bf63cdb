import { sql } from 'kysely';
import { FOLDED_ROWS, foldedLater, foldedParametersOf, givenLater, Prepared, parametersOf } from '../sql/rows.ts';
import type { Db } from '../tables/index.ts';
import { usesIn } from './blob-uses.ts';
import { HOLDS, PRECONDITION, type Precondition, preconditionParameters } from './precondition.ts';
import { SUCCESSION, type Succession } from './successors.ts';
import { PARTS, type Writes } from './writes.ts';

export interface Written extends Partial<Succession> {
  /** Of the runs that the statement has written. */
  readonly revision: string;
}

const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];
const STATEMENTS = new Map<string, Prepared<Written>>();

function statementFor(parts: typeof PART_NAMES, firstParameter: number, isFolded: boolean): Prepared<Written> {
  const hasPrecondition = firstParameter > 1;
  const key = `${hasPrecondition} ${isFolded} ${parts}`;
  const known = STATEMENTS.get(key);
  if (known) return known;
  const condition = hasPrecondition ? HOLDS : sql`true`;
  let parameter = firstParameter;
  const changes = parts.map((name) => {
    const { columns, statement } = PARTS[name];
    const source = isFolded ? foldedLater(columns, condition, parameter) : givenLater(columns, condition);
    parameter += Object.keys(columns).length;
    return sql`${sql.id(name)} as (${statement(source)})`;
  });
  const prepared = new Prepared<Written>(sql`
    with ${sql.join(hasPrecondition ? [PRECONDITION, ...changes] : changes)}
    select pg_current_xact_id()::xid as revision ${parts.includes('successors') ? sql`, ${SUCCESSION}` : sql``}
    where ${condition}`);
  STATEMENTS.set(key, prepared);
  return prepared;
}

/**
 * One statement, however many runs and tasks there are. Its parts all see the tables as they were before it. It writes and
 * gives nothing where a precondition does not hold.
 */
export async function write(db: Db, writes: Writes, precondition?: Precondition): Promise<Written | undefined> {
  writes.blobUses = usesIn(writes);
  const parts = PART_NAMES.filter((name) => writes[name].length > 0);
  if (parts.length === 0) return undefined;
  const parameters = precondition ? preconditionParameters(precondition) : [];
  const isFolded = parts.some((name) => writes[name].length >= FOLDED_ROWS);
  const statement = statementFor(parts, parameters.length + 1, isFolded);
  for (const name of parts) {
    const { columns } = PARTS[name];
    parameters.push(...(isFolded ? foldedParametersOf : parametersOf)<object>(columns, writes[name]));
  }
  return (await statement.execute(db, parameters))[0];
}
