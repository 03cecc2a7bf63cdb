import { sql } from 'kysely';
import {
  FOLDED_ROWS,
  foldedLater,
  foldedParametersOf,
  givenLater,
  oneLater,
  oneParametersOf,
  Prepared,
  parametersOf,
} from '../sql/rows.ts';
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

/** How a statement's rows are sent. A lone step's cost is mostly that of setting its arrays up, and a large batch's that of their length. */
const FORMS = {
  one: { source: oneLater, parameters: oneParametersOf },
  some: { source: givenLater, parameters: parametersOf },
  many: { source: foldedLater, parameters: foldedParametersOf },
};
type Form = keyof typeof FORMS;

function statementFor(parts: typeof PART_NAMES, form: Form, firstParameter: number): Prepared<Written> {
  const hasPrecondition = firstParameter > 1;
  const key = `${hasPrecondition} ${form} ${parts}`;
  const known = STATEMENTS.get(key);
  if (known) return known;
  const condition = hasPrecondition ? HOLDS : sql`true`;
  let parameter = firstParameter;
  const changes = parts.map((name) => {
    const { columns, statement } = PARTS[name];
    const source = FORMS[form].source(columns, condition, parameter);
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
  const most = Math.max(...parts.map((name) => writes[name].length));
  const form = most === 1 ? 'one' : most < FOLDED_ROWS ? 'some' : 'many';
  const statement = statementFor(parts, form, parameters.length + 1);
  for (const name of parts) parameters.push(...FORMS[form].parameters<object>(PARTS[name].columns, writes[name]));
  return (await statement.execute(db, parameters))[0];
}
