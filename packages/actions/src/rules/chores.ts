// The work on rows that the machine asks for, on a worker and in `stepwell test` alike.
import { checkLimit, decode, type Value, type ValueMap } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { type Chore, stepsByPath } from '@stepwell/machine';
import type { FileContext } from '../files/files.ts';
import { nameRows } from '../rows/keys.ts';
import { readRows, storeLines } from '../rows/store.ts';
import type { RowWindows } from '../rows/windows.ts';

const RESULTS_AT_ONCE = 5000;

export interface ChoreContext extends Omit<FileContext, 'secrets'> {
  readonly program: Program;
  readonly windows: RowWindows;
  /** The JSON of these items' results, with `null` for one that has not completed. It may stop after any but the first. */
  readResults(ids: readonly number[]): Promise<string[]>;
}

async function* resultsOf({ first, count, ids }: Extract<Chore, { kind: 'results' }>, context: ChoreContext) {
  for (let at = 0; at < count; ) {
    const length = Math.min(RESULTS_AT_ONCE, count - at);
    const results = await context.readResults(
      ids?.slice(at, at + length) ?? Array.from({ length }, (_, more) => first + at + more),
    );
    at += results.length;
    yield results;
  }
}

export async function doChore(chore: Chore, given: ChoreContext): Promise<Value> {
  // Each of these rows has been a variable, or a row that was checked when it was stored.
  const context = { ...given, limits: { ...given.limits, valueBytes: given.limits.variablesBytes } };
  switch (chore.kind) {
    case 'window':
      await context.windows.load(chore.rows, chore.offset);
      return null;
    case 'keys': {
      const step = stepsByPath(context.program).get(chore.path);
      if (step?.kind !== 'fork' || !step.over) throw new Error(`there is no fan-out at "${chore.path}"`);
      return nameRows(chore.rows, step.over, decode(chore.variablesJson) as ValueMap, context);
    }
    case 'list': {
      checkLimit(context.limits, 'fanOutItems', chore.rows.length, 'in an onward replay, the fan-out');
      checkLimit(context.limits, 'variablesBytes', chore.rows.size, "in an onward replay, the fan-out's list");
      const list: Value[] = [];
      for await (const row of readRows(chore.rows, context)) list.push(row);
      return list;
    }
    case 'results':
      return storeLines(resultsOf(chore, context), context);
  }
}
