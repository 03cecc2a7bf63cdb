import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';

const MEBIBYTES = 128;
const inNamespace = (script, options) =>
  execa('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', os.tmpdir()], {
    reject: false,
    ...options,
  });
const MOUNT = `mount -t tmpfs -o size=${MEBIBYTES}m tmpfs "$1"`;

export const canMount = (await inNamespace(MOUNT)).exitCode === 0;

/** A disk in memory that a test can fill. It is mounted only in a process of its own, and goes when that ends. */
export async function mountSmallDisk() {
  const keeper = inNamespace(`${MOUNT} && echo mounted && exec cat`);
  await once(keeper.stdout, 'data');
  const dir = path.join(`/proc/${keeper.pid}/root`, fs.realpathSync(os.tmpdir()));
  const filler = path.join(dir, 'filler');
  return {
    dir,
    /** Takes space, or gives some back, until `spareBytes` are left. */
    fill(spareBytes = 0) {
      const { bavail, blocks, bsize } = fs.statfsSync(dir);
      if (blocks * bsize !== MEBIBYTES * 2 ** 20) throw new Error(`${dir} is not the small disk`);
      const excess = bavail * bsize - spareBytes;
      try {
        if (excess < 0) fs.truncateSync(filler, fs.statSync(filler).size + excess);
        else fs.appendFileSync(filler, Buffer.alloc(excess));
      } catch (error) {
        // Another process has taken some of it meanwhile.
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: () => fs.rmSync(filler),
    async close() {
      keeper.stdin.end();
      await keeper;
    },
  };
}
