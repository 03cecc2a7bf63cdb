// A run's state and kept variables leave out what they have of large results, and say where the history has it.
import { type RawBuilder, sql } from 'kysely';
import { StoreError } from '../connection/errors.ts';
import type { Json } from '../tables/index.ts';

/** The bytes at `at` in the whole JSON are `length` bytes from `start` in the output of the history's `entry`. */
export type Excerpt = readonly [at: number, entry: number, start: number, length: number];

export interface Abridged {
  readonly json: Json;
  readonly excerpts: Json | null;
}

/** It keeps the JSON valid in the place of any value or key. */
const GAP = Buffer.from('""');

/** `excerpts` are in order, and each is a whole value or key. */
export function abridge(whole: Buffer, excerpts: readonly Excerpt[]): Abridged {
  const pieces: Buffer[] = [];
  let end = 0;
  for (const [at, , , length] of excerpts) {
    pieces.push(whole.subarray(end, at), GAP);
    end = at + length;
  }
  return { json: Buffer.concat([...pieces, whole.subarray(end)]).toString(), excerpts: JSON.stringify(excerpts) };
}

/** The text of all the excerpts of the row `stored`. */
export const EXCERPTED = sql<string | null>`case when stored.excerpts is not null then (
  select convert_from(string_agg((
    select substr(convert_to(output::text, 'UTF8'), (excerpt->>2)::integer + 1, (excerpt->>3)::integer)
    from stepwell.history where (run, entry) = (stored.run, (excerpt->>1)::bigint)
  ), ''::bytea order by place), 'UTF8')
  from json_array_elements(stored.excerpts) with ordinality as listed (excerpt, place)
) end`;

/** Undoes `abridge`, given what `EXCERPTED` has read. */
export function restore(json: Json, excerpts: Json | null, excerpted: string | null): Json {
  if (excerpts === null) return json;
  const [stored, missing] = [Buffer.from(json), Buffer.from(excerpted ?? '')];
  const pieces: Buffer[] = [];
  let [end, read, taken] = [0, 0, 0];
  for (const [at, , , length] of JSON.parse(excerpts) as Excerpt[]) {
    pieces.push(stored.subarray(read, read + at - end), missing.subarray(taken, taken + length));
    [end, read, taken] = [at + length, read + at - end + GAP.length, taken + length];
  }
  if (taken !== missing.length)
    throw new StoreError("A result that a run's variables hold is missing from its history.");
  return Buffer.concat([...pieces, stored.subarray(read)]).toString();
}

/** The entries of a run's history that its state or its kept variables point to. */
export function excerptedEntries(run: string): RawBuilder<number[]> {
  return sql`array(
    select distinct (excerpt->>1)::bigint from (
      select excerpts from stepwell.run_changes where run = ${run}
      union all select excerpts from stepwell.kept_variables where run = ${run}
    ) as stored, json_array_elements(excerpts) as excerpt
  )`;
}
