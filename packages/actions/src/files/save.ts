import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Bytes } from './store.ts';

/**
 * The file gets its name only once it is whole and on disk. Without `overwrite`, one that exists gives EEXIST.
 * A call removes the drafts that an earlier one with the same file and `writer` left when it was killed.
 */
export async function saveWhole(
  file: string,
  bytes: Bytes,
  { overwrite = false, mode, writer = '' }: { overwrite?: boolean; mode?: number; writer?: string } = {},
): Promise<void> {
  const owner = createHash('sha256')
    .update(`${writer} ${path.basename(file)}`)
    .digest('hex')
    .slice(0, 32);
  const drafts = path.join(path.dirname(file), `.stepwell-${owner}.part`);
  const draft = path.join(drafts, randomUUID());
  await fs.rm(drafts, { recursive: true, force: true });
  await fs.mkdir(drafts, { recursive: true });
  try {
    const handle = await fs.open(draft, 'wx', mode);
    try {
      // The umask has narrowed it. Some file systems have no modes.
      if (mode !== undefined) await handle.chmod(mode).catch(() => {});
      await fs.writeFile(handle, bytes);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await (overwrite ? fs.rename : fs.link)(draft, file);
  } finally {
    await fs.rm(draft, { force: true });
    // Another attempt may have taken the folder over.
    await fs.rmdir(drafts).catch(() => {});
  }
}
