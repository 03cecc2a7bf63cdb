import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { afterAll } from 'vitest';
import { openEmbedded } from '../src/embedded/embedded.ts';

/** A freshly migrated database for one test file, and a function that gives the rows of a statement. */
export async function openDatabase() {
  const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-store-'));
  const database = await openEmbedded({ dataDir });
  afterAll(async () => {
    await database.close();
    fs.rmSync(dataDir, { recursive: true });
  });
  return { db: database.db, ask: async (text, db = database.db) => (await sql.raw(text).execute(db)).rows };
}
