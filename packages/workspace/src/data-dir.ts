import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { WorkspaceError } from './files.ts';

/** Makes the data folder, private to its owner, and gives what `use` does in it. */
export function inDataDir<T>(dataDir: string, use: () => T): T {
  try {
    fs.mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // A folder that holds the user's own files is theirs to ignore or not.
    if (fs.readdirSync(dataDir).length === 0) ignoreAll(path.join(dataDir, '.gitignore'));
    return use();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const reason = code === 'ENOSPC' ? 'its disk is full' : code;
    throw new WorkspaceError(`The data folder ${dataDir} cannot be used (${reason}). STEPWELL_DATA_DIR names another.`);
  }
}

/** A full disk would leave the file empty, and it would never be written again. */
function ignoreAll(file: string): void {
  try {
    fs.writeFileSync(file, '*\n');
  } catch (error) {
    fs.rmSync(file, { force: true });
    throw error;
  }
}

/** A host is its files, not its name: the id is kept beside them, so it survives a restart and moves with a volume. */
export function readHostId(dataDir: string): string {
  const file = path.join(dataDir, 'host');
  return inDataDir(dataDir, () => {
    try {
      // Making a link is atomic and never overwrites, so workers that start together agree.
      fs.symlinkSync(randomUUID(), file);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    return fs.readlinkSync(file);
  });
}
