import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import v8 from 'node:v8';
import { PGlite, type PGliteOptions } from '@electric-sql/pglite';
import type pg from 'pg';
import { createDb, type Database, TYPES } from '../connection/database.ts';
import { DISK_FULL, StoreError } from '../connection/errors.ts';
import { migrate } from '../migrations/migrate.ts';
import { CrashReport } from './crash.ts';
import { Session } from './session.ts';
import { SyncedFileSystem, syncPath, syncTree } from './synced-fs.ts';
import { keepUp } from './upkeep.ts';

/** The major version of the Postgres inside the pinned PGlite. A folder belongs to the one that made it. */
export const POSTGRES_MAJOR = '19';

const UPKEEP_INTERVAL_MS = 2000;
/** More than an idle engine's own polling, so that upkeep follows work. */
const UPKEEP_AFTER_STATEMENTS = 200;

/**
 * V8 optimises a WebAssembly function once it has run about this much code. At V8's own figure, 1.8 million, a short
 * command spends most of its processor time on optimising parts of Postgres that it has finished with.
 */
const OPTIMISE_AFTER_BYTES = 500_000_000;

const START_PARAMS = [
  // `-F` turns syncing off, and PGlite's `fdatasync` does nothing, so the log is synced with `fsync`.
  ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
  ...['-c', 'wal_sync_method=fsync'],
  // PGlite's `fallocate` reserves no space, so a full disk would accept rows that it then has no room for.
  ...['-c', 'file_extend_method=write_zeros'],
];

export interface EmbeddedOptions {
  /** The caller must hold this folder's lock: two processes in one database destroy it. */
  readonly dataDir: string;
  /** An archive from `makeTemplate`, which saves a first start several seconds. */
  readonly template?: string;
  /**
   * Postgres has stopped for good, as it does when it cannot write its log. This has to end the process at once: PGlite
   * would go on calling the dead Postgres, and no statement would get an answer. The next start recovers every commit.
   */
  readonly onCrash?: (error: StoreError) => never;
  /** A statement has failed for lack of space, and Postgres goes on. */
  readonly onDiskFull?: (message: string) => void;
}

/** Opens the database in a data folder, creating and migrating it as needed. */
export async function openEmbedded({ dataDir, template, onCrash, onDiskFull }: EmbeddedOptions): Promise<Database> {
  const folder = path.join(dataDir, 'postgres');
  const report = new CrashReport(folder);
  const refuse = (what: string) => (cause: unknown) => Promise.reject(report.toError(what, cause));
  if (!fs.existsSync(folder)) await create(folder, template).catch(refuse('cannot be made'));
  checkVersion(folder);

  let isOpen = false;
  let isClosing = false;
  const crash = (cause: unknown): void => {
    // A last checkpoint that fails takes nothing from the command's work, which is in the log.
    if (!isClosing) onCrash?.(report.toError(isOpen ? 'has stopped' : 'cannot be opened', cause));
  };
  const pglite = await start({
    fs: new SyncedFileSystem(folder, () => crash('Postgres aborted')),
    startParams: START_PARAMS,
    onStderr(line) {
      report.readLog(line);
      return false;
    },
  }).catch(refuse('cannot be opened'));
  isOpen = true;
  return connect(pglite, folder, {
    onError(error) {
      // Postgres exits after a fatal error, which PGlite passes over.
      if (error.severity === 'FATAL') crash(error);
      else if (error.code === DISK_FULL) onDiskFull?.(report.describeFullDisk());
    },
    onClosing() {
      isClosing = true;
    },
  });
}

/** Writes the archive of a new, migrated database, shut down cleanly so that a copy needs no recovery. */
export async function makeTemplate(archive: string, prepare: (database: Database) => Promise<void>): Promise<void> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-template-'));
  try {
    const pglite = await start({ dataDir: folder, initDbStartParams: ['--wal-segsize=4'] });
    const database = await connect(pglite, folder);
    await prepare(database);
    for (const name of ['template0', 'template1']) {
      await pglite.exec(`alter database ${name} is_template false`);
      await pglite.exec(`drop database ${name}`);
    }
    await database.close();
    await (await import('tar')).create(
      { file: archive, cwd: folder, gzip: true, portable: true },
      fs.readdirSync(folder),
    );
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

function start(options: PGliteOptions): Promise<PGlite> {
  v8.setFlagsFromString(`--wasm-tiering-budget=${OPTIMISE_AFTER_BYTES}`);
  return PGlite.create(options);
}

/** The folder gets its name only when it is whole and on disk, so a start that was cut off leaves nothing to trip on. */
async function create(folder: string, template: string | undefined): Promise<void> {
  const draft = `${folder}.new`;
  fs.rmSync(draft, { recursive: true, force: true });
  fs.mkdirSync(draft, { mode: 0o700 });
  try {
    if (template === undefined) await (await start({ dataDir: draft })).close();
    else (await import('tar')).extract({ file: template, cwd: draft, sync: true, strict: true, preserveOwner: false });
    await syncTree(draft);
    fs.renameSync(draft, folder);
  } finally {
    // A draft that did not fit has taken the last of the disk.
    fs.rmSync(draft, { recursive: true, force: true });
  }
  syncPath(path.dirname(folder));
}

function checkVersion(folder: string): void {
  const file = path.join(folder, 'PG_VERSION');
  if (!fs.existsSync(file)) throw new StoreError(`${folder} is not a Postgres database: it has no PG_VERSION file.`);
  const major = fs.readFileSync(file, 'utf8').trim();
  if (major === POSTGRES_MAJOR) return;
  throw new StoreError(
    `The database in ${folder} belongs to Postgres ${major}, and this Stepwell embeds ${POSTGRES_MAJOR}: open it with the release that made it.`,
  );
}

interface Watchers {
  onError(error: pg.DatabaseError): void;
  onClosing(): void;
}

const UNWATCHED: Watchers = { onError() {}, onClosing() {} };

async function connect(pglite: PGlite, where: string, { onError, onClosing } = UNWATCHED): Promise<Database> {
  const session = await Session.open(pglite, onError);
  const db = createDb(async () => session.lease({ isSynchronous: true, types: TYPES }), where);
  const forQueue = session.lease({ isSynchronous: false });

  let upkeep = Promise.resolve();
  let keptUpAt = 0;
  const scheduleUpkeep = (): void => {
    if (session.statements - keptUpAt < UPKEEP_AFTER_STATEMENTS) return;
    keptUpAt = session.statements;
    // Upkeep is tried again later. A full disk or a crash that fails it is reported through `onError`.
    upkeep = upkeep.then(() => keepUp(db)).catch(() => {});
  };
  const timer = setInterval(scheduleUpkeep, UPKEEP_INTERVAL_MS).unref();

  const queuePool: Database['queuePool'] = {
    query: (text, values) => forQueue.query(text, values),
    connect: async () => session.lease({ isSynchronous: false }),
    end: async () => {},
    on: () => queuePool,
    removeAllListeners: () => queuePool,
  };
  const database: Database = {
    db,
    queuePool,
    jobsDb: createDb(async () => session.lease({ isSynchronous: false }), where),
    isEmbedded: true,
    superseded: new Promise(() => {}),
    listen: () => {},
    async close() {
      clearInterval(timer);
      scheduleUpkeep();
      await upkeep;
      // The turn is never passed on, so that a straggler's statement waits instead of reaching a closed database.
      await session.takeTurn({ isSynchronous: true });
      onClosing();
      await pglite.close();
    },
  };
  await migrate(db, false).catch(async (error) => {
    await database.close();
    throw error;
  });
  return database;
}
