import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Bytes } from './store.ts';

/** The file gets its name only once it is whole and on disk. Without `overwrite`, one that exists gives EEXIST. */
export async function saveWhole(
  file: string,
  bytes: Bytes,
  { overwrite = false, mode }: { overwrite?: boolean; mode?: number } = {},
): Promise<void> {
  const draft = path.join(path.dirname(file), `.stepwell-${randomUUID()}.part`);
  const handle = await fs.open(draft, 'wx', mode);
  try {
    await fs.writeFile(handle, bytes);
    await handle.sync();
    await (overwrite ? fs.rename : fs.link)(draft, file);
  } finally {
    await handle.close();
    await fs.rm(draft, { force: true });
  }
}
