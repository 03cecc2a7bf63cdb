import fs from 'node:fs';
import path from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { UsageError } from '../errors.ts';

/** The folder of an embedded database, which one process at a time may hold. */
export class DataFolder {
  /** Only the owner can enter it, and so only the owner can reach the socket. */
  readonly holderDir: string;

  constructor(readonly dir: string) {
    this.holderDir = path.join(dir, 'holder');
  }

  get exists(): boolean {
    return fs.existsSync(this.holderDir) || fs.existsSync(path.join(this.dir, 'postgres'));
  }

  /**
   * Takes the folder's lock, and gives the function that frees it. The kernel keeps the lock: it can never be taken
   * from a live process, even a frozen one, and it is free the moment its holder dies.
   */
  tryLock(): (() => void) | undefined {
    const descriptor = this.#openLockFile();
    if (tryLock(descriptor)) return () => fs.closeSync(descriptor);
    fs.closeSync(descriptor);
    return undefined;
  }

  #openLockFile(): number {
    try {
      fs.mkdirSync(this.dir, { recursive: true, mode: 0o700 });
      // A folder that holds the user's own files is theirs to ignore or not.
      if (fs.readdirSync(this.dir).length === 0) fs.writeFileSync(path.join(this.dir, '.gitignore'), '*\n');
      fs.mkdirSync(this.holderDir, { recursive: true, mode: 0o700 });
      return fs.openSync(path.join(this.holderDir, 'lock'), 'a', 0o600);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new UsageError(`The data folder ${this.dir} cannot be used (${code}). STEPWELL_DATA_DIR names another.`);
    }
  }
}
