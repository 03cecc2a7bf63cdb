import { Seals } from '@stepwell/actions';
import { holdsMask } from '@stepwell/expressions';
import { type Db, readSealKey } from '@stepwell/store';

/** Lets the run with the root `to` use the seals in this JSON. With `from`, only those of that root. */
export async function handSealsOver(db: Db, json: string, to: string, from?: string): Promise<string> {
  return holdsMask(json) ? new Seals(await readSealKey(db)).handOver(json, to, from) : json;
}
