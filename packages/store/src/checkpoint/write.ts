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

/** How each part's rows are sent. A lone step's cost is mostly that of setting its arrays up, and a large batch's that of their length. */
const FORMS = {
  one: { source: oneLater, parameters: oneParametersOf },
  some: { source: givenLater, parameters: parametersOf },
  many: { source: foldedLater, parameters: foldedParametersOf },
};
type Part = readonly [name: (typeof PART_NAMES)[number], form: keyof typeof FORMS];

/** Beyond this many rows in a part, all parts have one form, so that there are few statements to prepare. */
const FEW_ROWS = 2;

function partsOf(writes: Writes): Part[] {
  const names = PART_NAMES.filter((name) => writes[name].length > 0);
  const most = Math.max(...names.map((name) => writes[name].length));
  return names.map((name) => {
    if (most >= FOLDED_ROWS) return [name, 'many'];
    return [name, most <= FEW_ROWS && writes[name].length === 1 ? 'one' : 'some'];
  });
}

function statementFor(parts: readonly Part[], firstParameter: number): Prepared<Written> {
  const hasPrecondition = firstParameter > 1;
  const key = `${hasPrecondition} ${parts}`;
  const known = STATEMENTS.get(key);
  if (known) return known;
  const condition = hasPrecondition ? HOLDS : sql`true`;
  let parameter = firstParameter;
  const changes = parts.map(([name, form]) => {
    const { columns, statement } = PARTS[name];
    const source = FORMS[form].source(columns, condition, parameter);
    parameter += Object.keys(columns).length;
    return sql`${sql.id(name)} as (${statement(source)})`;
  });
  const prepared = new Prepared<Written>(sql`
    with ${sql.join(hasPrecondition ? [PRECONDITION, ...changes] : changes)}
    select pg_current_xact_id()::xid as revision ${parts.some(([name]) => name === 'successors') ? sql`, ${SUCCESSION}` : sql``}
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
  const parts = partsOf(writes);
  if (parts.length === 0) return undefined;
  const parameters = precondition ? preconditionParameters(precondition) : [];
  const statement = statementFor(parts, parameters.length + 1);
  for (const [name, form] of parts)
    parameters.push(...FORMS[form].parameters<object>(PARTS[name].columns, writes[name]));
  return (await statement.execute(db, parameters))[0];
}
