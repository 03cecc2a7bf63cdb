import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { inDataDir } from '@stepwell/workspace';
import { withNext } from '../errors.ts';
import { again } from '../output/command-line.ts';
import { tryLock } from './file-lock.ts';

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
      return inDataDir(this.dir, () => {
        fs.mkdirSync(this.holderDir, { recursive: true, mode: 0o700 });
        return fs.openSync(path.join(this.holderDir, 'lock'), 'a', 0o600);
      });
    } catch (error) {
      const adding = ['--data-dir', path.join(os.homedir(), '.stepwell', path.basename(path.dirname(this.dir)))];
      throw withNext(error, 'To keep the data in your home folder', again({ without: ['data-dir'], adding }));
    }
  }
}
