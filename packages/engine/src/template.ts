import { makeTemplate } from '@stepwell/store/embedded';
import { migrateBroker } from './delivery/backend.ts';

/** Writes the archive of a new embedded database with Stepwell's and BullMQ's tables in it. The build ships it. */
export function makeDatabaseTemplate(archive: string): Promise<void> {
  return makeTemplate(archive, migrateBroker);
}
