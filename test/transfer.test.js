import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { applyMigrations, SCHEMA_VERSION } from '../packages/store/src/migrations/migrate.ts';
import { openPostgres } from '../packages/store/src/postgres/postgres.ts';
import { exportDatabase, importDatabase } from '../packages/store/src/transfer/index.ts';
import { scriptWorkflow } from '../packages/workspace/src/index.ts';
import { finishRuns } from './fixtures/dump/finish.js';
import { addWorkspace, callsAt, startRuns } from './fixtures/dump/runs.js';
import { canRun, test } from './support/fixtures.js';
import { startService } from './support/service.js';

const ROWS = `
  insert into stepwell.documents values
    ('c', 'odd', now(), now(), '{"b": 123456789012345678901234567890.50, "a": "\\u0000\\ud800", "b": 2.0}'),
    ('c', 'large', now(), now(), to_json(repeat('é"', 100000)));
  insert into stepwell.documents select 'many', n, now(), now(), 'null' from generate_series(1, 2500) as n;
  insert into stepwell.entities values (default, 's', 'k', 'n', 1, now(), now(), null, null, '{}');
  insert into stepwell.revisions values (1, 1, now(), 'r', '{}', 'a', 3, '{}', null, '\\x00ff0a');
  insert into stepwell.entity_tags values (1, 't', 1, default, true, 'k', 'p', 'n');
  insert into stepwell.search_documents values ('d', E'tab\\t\\\\N', null, '', 'null');
  insert into stepwell.search_passages values ('d', 0, 'it''s', to_tsvector('stepwell.words', 'running dogs'));
  insert into stepwell.rate_limits values ('w', null, 0.1::float8 + 0.2, now());
  insert into stepwell.deciders values (gen_random_uuid(), 9007199254740993, array['a,"b"', 'NULL'], true);
  insert into stepwell.queue_items (queue, id, priority, group_key, max_retries, data) values ('q', 'i', 0, '', 1, '1')`;

async function connect({ open, own }) {
  const site = await open('postgres');
  const { db } = await own(openPostgres(site.databaseUrl, 0));
  return { site, db, file: path.join(site.dir, 'dump') };
}

/** Connects first, because a new connection refuses an older schema. */
function goBackTo({ site, db }, version) {
  return db.transaction().execute(async (transaction) => {
    await site.sql('drop schema stepwell cascade');
    await applyMigrations(transaction, version);
  });
}

const read = (file) => fs.readFileSync(file, 'utf8');
const said = async (command) => command.then(({ exitCode, stderr }) => `${exitCode} ${stderr}`);

describe.runIf(canRun('redis'))('export and import', () => {
  test('move runs in flight from a serving laptop to a fleet', async ({ open, expect }) => {
    const [laptop, fleet] = [await open('embedded'), addWorkspace(await open('redis'))];
    const file = path.join(laptop.dir, 'dump');
    const old = await startRuns(laptop);
    expect(await said(laptop.cli('export', 'dump'))).toMatch(/^0 Exported 11 runs/);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(await said(laptop.cli('export', 'dump'))).toMatch(/^2 .*dump exists already/);
    const env = { STEPWELL_URL: old.url, STEPWELL_TOKEN: old.token };
    expect(await said(laptop.start(['export', 'other'], { env }))).toMatch(/^2 .*unset STEPWELL_URL/);
    await old.crash();

    expect(await said(fleet.cli('import', file))).toMatch(/^0 Imported 11 runs/);
    await fleet.sql(`update stepwell.tasks set due_at = now() where due_at > now() + interval '1min'`);
    await finishRuns(fleet, await startService(fleet), expect);
    const keyOf = (site) => callsAt(site).find(([name]) => name === 'running-slow');
    expect(keyOf(fleet)).toEqual(keyOf(laptop));
    expect(await said(fleet.cli('import', file))).toMatch(/^2 The database already has data/);
  });

  test('keep every value, from Postgres to embedded and back', async ({ open, own, expect }) => {
    const [from, to, laptop] = [await connect({ open, own }), await connect({ open, own }), await open('embedded')];
    await from.site.sql(ROWS);
    await exportDatabase(from.db, from.file);
    expect(await said(laptop.cli('import', from.file))).toMatch(/^0 /);
    expect(await said(laptop.cli('export', to.file))).toMatch(/^0 /);
    await importDatabase(to.db, to.file, 0);

    const tables = await from.site.sql(`select tablename as name from pg_tables where schemaname = 'stepwell'`);
    const contents = tables
      .filter(({ name }) => !['migrations', 'installation'].includes(name))
      .map(({ name }) => `select whole::text from stepwell.${name} as whole`);
    const all = `${contents.join(' union all ')} union all select nextval('stepwell.entities_id_seq')::text order by 1`;
    expect(await to.site.sql(all)).toEqual(await from.site.sql(all));
    const id = 'select id from stepwell.installation';
    expect(await to.site.sql(id)).not.toEqual(await from.site.sql(id));
  });

  test('refuse a bad file and leave nothing of it, and migrate an older one', async ({ open, own, expect }) => {
    const [from, to] = [await connect({ open, own }), await connect({ open, own })];
    await goBackTo(from, 7);
    await from.site.sql(ROWS.replace(/insert into stepwell.deciders.*/, ''));
    await exportDatabase(from.db, from.file);
    await expect(exportDatabase(from.db, path.join(from.file, 'x'))).rejects.toThrow(/Cannot write .*ENOTDIR/);
    const whole = read(from.file);

    await expect(importDatabase(to.db, to.file, 0)).rejects.toThrow(/Cannot read .*ENOENT/);
    for (const [text, message] of [
      ['', 'is not an export'],
      ['{"name": "stepwell"}\n', 'is not an export'],
      [whole.slice(0, whole.length / 2), 'is cut short'],
      [whole.slice(0, whole.indexOf('{"sha256"')), 'is cut short'],
      [whole.replace('"odd"', '"ood"'), 'its checksum does not match'],
      [whole.replace('"many","2"', '"many","1"'), 'is damaged: duplicate key'],
      [whole.replace('"table":"documents"', '"table":"installation"'), 'is damaged: it has a table'],
      [whole.replace('"schema":7', `"schema":${SCHEMA_VERSION + 1}`), 'is from a newer Stepwell'],
    ]) {
      fs.writeFileSync(to.file, text);
      await expect(importDatabase(to.db, to.file, 0)).rejects.toThrow(message);
    }
    const state =
      'select max(version) as version, (select count(*)::int from stepwell.documents) from stepwell.migrations';
    expect(await to.site.sql(state)).toEqual([{ version: SCHEMA_VERSION, count: 0 }]);

    await to.site.sql(`insert into stepwell.processes values (gen_random_uuid(), 'worker', 'h', 1, '{}')`);
    await expect(importDatabase(to.db, from.file, 600_000)).rejects.toThrow('A worker is running');
    await importDatabase(to.db, from.file, 0);
    expect(await to.site.sql(state)).toEqual([{ version: SCHEMA_VERSION, count: 2502 }]);
  });

  test('give the runs of an export from before kinds their kind', async ({ open, own, expect }) => {
    const [from, to] = [await connect({ open, own }), await connect({ open, own })];
    await goBackTo(from, 18);
    await from.site.sql(`
      insert into stepwell.runs (key, id, root, depth, queue, workflow, definition, status, options, inputs)
      select md5(id)::uuid, id, md5(id)::uuid, 0, queue, workflow, '', 'completed', '{}', '{}' from (
        values ('a', null, 'script:a.js'), ('b', 'q', 'script:b.js'), ('c', 'q', 'scripted'), ('d', null, 'a script:')
      ) as runs (id, queue, workflow)`);
    for (const [hash, source] of Object.entries({ flow: 'name: "a"\n', script: scriptWorkflow('a.js').source }))
      await from.site.sql(`insert into stepwell.definitions values ($1, '"f"', $2, '{"text":"\\u0000"}')`, [
        hash,
        JSON.stringify(source),
      ]);
    await exportDatabase(from.db, from.file);
    expect(await importDatabase(to.db, from.file, 0)).toMatchObject({ runs: 4 });

    const kinds = await to.site.sql('select kind from stepwell.runs order by id');
    expect(kinds.map(({ kind }) => kind)).toEqual(['script', 'script', 'workflow', 'workflow']);
    expect(await to.site.sql('select program from stepwell.definitions order by hash')).toEqual([
      { program: { text: '\0' } },
      { program: { isScript: true, text: '\0' } },
    ]);
    const indexes = await to.site.sql(`
      select split_part(indexdef, 'btree ', 2) as index from pg_indexes
      where tablename = 'runs' and indexdef ~ 'script|\\(created_at\\)' order by indexname`);
    expect(indexes.map(({ index }) => index)).toEqual([
      '(created_at)',
      '(created_at) WHERE (finished_at IS NULL)',
      "(created_at) WHERE ((queue IS NULL) OR (kind <> 'script'::text))",
      '(created_at) WHERE is_late',
      "(created_at) WHERE (starts_with(workflow, 'script:'::text) AND ((queue IS NULL) OR (kind <> 'script'::text)))",
      "(queue, finished_at) WHERE ((queue IS NOT NULL) AND (kind = 'script'::text))",
    ]);
  });
});
