import fs from 'node:fs';
import { join } from 'node:path';
import { NodeFS } from '@electric-sql/pglite/nodefs';

const SYNCS_AT_ONCE = 16;

/** The part of Emscripten's Node file system that gains an `fsync`. */
interface NodeFileSystem {
  realPath(node: unknown): string;
  tryFSOperation(operation: () => void): void;
  stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
}

/** PGlite's own file system ignores `fsync`, so a power cut could lose a commit that was acknowledged. */
export class SyncedFileSystem extends NodeFS {
  /** `onAbort` is Emscripten's, and a file system is PGlite's only way to set it. */
  constructor(
    folder: string,
    private readonly onAbort: () => void,
  ) {
    super(folder);
  }

  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    const addSync = (module: object): void => {
      const { NODEFS } = module as { NODEFS: NodeFileSystem };
      NODEFS.stream_ops.fsync = ({ nfd, node }) => {
        NODEFS.tryFSOperation(() => (nfd === undefined ? syncPath(NODEFS.realPath(node)) : fs.fsyncSync(nfd)));
        return 0;
      };
    };
    const preRun = [...(emscriptenOpts.preRun ?? []), addSync];
    return { emscriptenOpts: { ...emscriptenOpts, preRun, onAbort: this.onAbort } };
  }
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Syncs a folder and all that is in it, several files at once, so that they share the waits for the disk. */
export async function syncTree(folder: string): Promise<void> {
  const entries = ['.', ...fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })].values();
  const syncRest = async (): Promise<void> => {
    for (const entry of entries) {
      const file = await fs.promises.open(join(folder, entry), 'r');
      await file.sync().finally(() => file.close());
    }
  };
  await Promise.all(Array.from({ length: SYNCS_AT_ONCE }, syncRest));
}
