import { type RawBuilder, sql } from 'kysely';

/** Each of these columns has its value, unless that is undefined. */
export function matching(values: Readonly<Record<string, string | boolean | undefined>>): RawBuilder<boolean> {
  const tests = Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : [sql`${sql.ref(column)} = ${value}`],
  );
  return sql`${sql.join([sql`true`, ...tests], sql` and `)}`;
}

/**
 * Holds for every value of a counter. The planner takes so unknown a range to be narrow, and therefore finds one run's
 * rows through the index even where the statistics say that a single run fills the table.
 */
export function anyValueOf(counter: string): RawBuilder<boolean> {
  return sql`${sql.ref(counter)} between (select 0) and (select 9223372036854775807)`;
}

/** Holds for every row without a family, and otherwise for that family's. */
export function inFamily(family: string | undefined): RawBuilder<boolean> {
  return matching({ root: family });
}
