import { type RawBuilder, sql } from 'kysely';

/** Each of these columns has its value, unless that is undefined. */
export function matching(values: Readonly<Record<string, string | boolean | undefined>>): RawBuilder<boolean> {
  const tests = Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : [sql`${sql.ref(column)} = ${value}`],
  );
  return sql`${sql.join([sql`true`, ...tests], sql` and `)}`;
}

/** Use it as `where(column, '=', anyOf(values))`. Unlike `in`, it takes one parameter, and the list may be empty. */
export const anyOf = <Value>(values: readonly Value[]): RawBuilder<Value> => sql`any(${values})`;

export const COUNT = sql<number>`count(*)`.as('count');

/**
 * Always true, and only there to steer the planner. It assumes that a range with unknown bounds is narrow, and so finds a
 * run's rows through the index even where the statistics say that a single run fills the table.
 */
export function anyValueOf(counter: string): RawBuilder<boolean> {
  return sql`${sql.ref(counter)} between (select 0) and (select 9223372036854775807)`;
}

/** Limits a query to the family with this root run, if one is given. */
export function inFamily(family: string | undefined): RawBuilder<boolean> {
  return matching({ root: family });
}

/** Limits a query to the workflows that match this pattern, if one is given. A script's run belongs to no workflow. */
export function withinPattern(pattern: string | undefined, column = 'workflow'): RawBuilder<boolean> {
  const workflow = sql.ref(column);
  return pattern === undefined
    ? sql`true`
    : sql`(${workflow} ~ ${pattern} and not starts_with(${workflow}, 'script:'))`;
}

/** Every condition that is given holds. */
export const allOf = (conditions: readonly (RawBuilder<unknown> | false | undefined)[]): RawBuilder<boolean> =>
  sql`${sql.join([sql`true`, ...conditions.filter(Boolean)], sql` and `)}`;
