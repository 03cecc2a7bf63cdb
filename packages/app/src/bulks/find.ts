import { patternOf } from '@stepwell/engine';
import { type BulkSummary, findBulk } from '@stepwell/store';
import type { Context } from '../context.ts';
import { NotFound } from '../errors.ts';

export async function getBulk({ engine, scope }: Context, id: string): Promise<BulkSummary> {
  const bulk = await findBulk(engine.db, id, patternOf(scope));
  if (!bulk) throw new NotFound(`There is no bulk action "${id}".`);
  return bulk;
}
