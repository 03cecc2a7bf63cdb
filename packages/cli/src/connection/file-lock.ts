import { createRequire } from 'node:module';
import { UsageError } from '../errors.ts';

/** The native part of `fs-native-extensions`, which is pinned to 1.5.0: loading 1.6.0 crashes Node 20. */
interface Addon {
  /** A length of 0 is the whole file. It throws EAGAIN where another descriptor has the lock. */
  tryLock(descriptor: number, offset: number, length: number, isExclusive: boolean): void;
}

const SYSTEM = `${process.platform}-${process.arch}`;

/**
 * The addon is loaded by its path, because on Alpine the package's own loader looks for a musl build, which it does not ship.
 * The Linux build calls only functions that musl has too. It is loaded on first use, since a server needs no lock.
 */
function loadAddon(): Addon {
  try {
    return createRequire(import.meta.url)(`fs-native-extensions/prebuilds/${SYSTEM}/fs-native-extensions.node`);
  } catch (error) {
    const [reason] = (error as Error).message.split('\n');
    throw new UsageError(
      `The embedded database needs a file lock, which cannot be loaded on this ${SYSTEM} system (${reason}). STEPWELL_DATABASE_URL names a Postgres server to use instead.`,
    );
  }
}

/** Takes the kernel's exclusive lock on an open file, unless another descriptor has it. */
export function tryLock(descriptor: number): boolean {
  try {
    loadAddon().tryLock(descriptor, 0, 0, true);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return false;
    throw error;
  }
}
