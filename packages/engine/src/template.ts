import { makeTemplate } from '@stepwell/store/embedded';
import { migrateQueue } from './queue/backend.ts';

/** A new embedded database with Stepwell's and BullMQ's tables in it, as an archive. The build ships it. */
export function makeDatabaseTemplate(): Promise<Uint8Array> {
  return makeTemplate(migrateQueue);
}
