import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings, readLayers, Workspace } from '../src/index.ts';
import { folderWith } from './support.js';

async function read(files) {
  const dir = folderWith({ 'scripts/a.js': '', ...files });
  return { dir, ...(await readLayers(new Workspace(loadSettings({ workspace: dir }, {})))) };
}

const pool = (...entries) => ['queues.json', { workers: entries.map((entry) => ({ queue: 'q', ...entry })) }];
const tool = (inputSchema) => ['tools.json', { tools: [{ name: 't', script: 'scripts/a.js', inputSchema }] }];
const trigger = (entry) => ['events.json', { triggers: [{ script: 'scripts/a.js', ...entry }] }];

test.each([
  ['there is no script scripts/b.js', ...pool({ script: 'scripts/b.js' })],
  ['leaves the workspace', ...pool({ script: '../a.js' })],
  ['Janet is not supported', ...pool({ script: 'a.janet' })],
  ['"workflow" in its place', ...pool({})],
  ['there is no workflow "w"', ...pool({ workflow: 'w' })],
  ['must be a duration', ...pool({ script: 'scripts/a.js', timeout: 'soon' })],
  ['must not begin or end with a space', ...pool({ script: 'scripts/a.js', queue: 'q ' })],
  ['an earlier entry has this queue', ...pool({ script: 'scripts/a.js' }, { script: 'scripts/a.js' })],
  ['inputSchema.required: must be a list of names', ...tool({ required: 'a' })],
  ['inputSchema.properties: must be an object', ...tool({ properties: ['a'] })],
  ['properties.a: must be a JSON Schema', ...tool({ properties: { a: 'string' } })],
  ['properties.a.items.type: must be one of', ...tool({ properties: { a: { items: { type: 'text' } } } })],
  ['can never fire', ...trigger({ type: 'cron', cron: '0 0 30 2 *' })],
  ['write "0 0 9 * * mon"', ...trigger({ type: 'cron', cron: '0 0 9 * * 1' })],
  ['unknown key "patern"', ...trigger({ type: 'url-match', patern: '*' })],
  ['url-match', ...trigger({ type: 'page' })],
  ['this key is required', 'views/v.json', { title: 'V', columns: [] }],
  ['this is not JSON', 'tools.json', '{"tools": ['],
])('a fault has its position: %s', async (reason, name, content) => {
  const [{ faults, entries }] = (await read({ [name]: content })).files;
  expect(faults).toMatch(/\.json:1:\d+: /);
  expect([faults, entries]).toEqual([expect.stringContaining(reason), []]);
});

test("a folder's files are read from its own level, and go stale with their scripts", async () => {
  const { dir, folders, files, isStale } = await read({
    'workflows/b/workflow.json': '{"Enabled": false, /* why */ "SUMMARY": "old",}',
    'workflows/b/views/v.schema.json': '{}',
    'workflows/a/workflow.json': '{',
    'workflows/a/scripts/deep/x.lua': '',
    'workflows/a/queues.json': pool({ script: '../../scripts/a.js', throttle: { requestsPerMinute: 30 } })[1],
  });
  expect(folders).toMatchObject([
    { name: 'a', enabled: true, hasWorkers: true, hasEvents: false, scriptCount: 1 },
    { name: 'b', enabled: false, summary: 'old', hasViews: false, scriptCount: 0 },
  ]);
  expect(files.find(({ kind }) => kind === 'queues')).toMatchObject({
    layer: 'a',
    entries: [{ script: 'scripts/a.js', concurrency: 1, intervalMs: 2000 }],
  });
  expect(isStale()).toBe(false);
  fs.rmSync(path.join(dir, 'scripts/a.js'));
  expect(isStale()).toBe(true);
});

test.each([
  [{ STEPWELL_BUILD: 'v1' }, 'v1', undefined],
  [{}, undefined, undefined],
  [{ STEPWELL_DATABASE_URL: 'postgres://127.0.0.1:1/none' }, undefined, expect.stringContaining('needs a build')],
])('a pinned workflow is read with the build of %j', async (env, build, faults) => {
  const dir = folderWith({ 'workflows/w.yaml': 'pinBuild: true\nsteps: {a: {return: 1}}' });
  const [file] = (await readLayers(new Workspace(loadSettings({ workspace: dir }, env)))).files;
  expect([file.entries[0]?.definition.program.build, file.faults]).toEqual([build, faults]);
});
