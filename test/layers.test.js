// Workflow folders and what a scheduler publishes, beside one embedded `stepwell serve`. The cases build on each other.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const ECHO = 'steps: {a: {return: "${trigger}"}}';
const json = JSON.stringify;
const tools = (description) => json({ tools: [{ name: 'look', description, workflow: 'echo' }] });
const view = (title) => json({ title, queue: 'q', columns: [{ title: 'Page', path: 'data.url' }] });
const FILES = {
  'tools.json': tools('root'),
  'views/Review.json': view('root'),
  'events.json': json({ triggers: [{ type: 'event', event: 'page', workflow: 'marker' }] }),
  'scripts/choose.js': `g.workflows.switch('B'); [g.workflows.getActive(), g.workflows.list().length]`,
  'workflows/a/scripts/note.js': 'function main(input) { return [input.n, g.trigger.name]; }',
  'workflows/echo.yaml': ECHO,
  'workflows/marker.yaml': ECHO,
  'workflows/late.yaml': `triggers: [{event: page}]\nstepz: 1`,
  'workflows/a/tools.json': tools('a'),
  'workflows/a/views/review.json': view('a'),
  'workflows/a/queues.json': json({ workers: [{ queue: 'q', workflow: 'echo' }] }),
  'workflows/a/events.json': json({
    triggers: [
      { type: 'url-match', pattern: 'https://x.test/jobs/*', workflow: 'echo', input: { n: 1 } },
      { type: 'event', event: 'note', script: 'scripts/note.js', timeout: '30s' },
    ],
  }),
  'workflows/b/hook.yaml': `triggers: [{webhook: {secret: HOOK}}, {cron: "* * * * * *", catchup: all}]\n${ECHO}`,
};

let site;
let service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  expect(await site.json('switch', ' A', '--json')).toEqual({ active: 'a' });
  service = await startService(site);
});
afterAll(() => site.close());

const list = async (route) => (await service.ok(route)).data;
const runsOf = async (workflow) => (await list(`runs?workflow=${workflow}`)).toReversed();
/** Resolves once the event has been dispatched. */
const visit = async (url) => {
  const { length } = await runsOf('marker');
  await service.sdk.emit('page', { url });
  await until(async () => (await runsOf('marker')).length > length);
};
const inForce = async () => [
  ...(await list('tools')).map(({ description }) => description),
  ...(await list('views')).map(({ title }) => title),
];

test('the folder that was chosen before any "serve" lies on top of the root', async () => {
  expect(await service.ok('folders')).toMatchObject({
    active: 'a',
    data: [{ name: 'a', hasEvents: true }, { name: 'b' }],
  });
  expect(await inForce()).toEqual(['a', 'a']);
  await visit('https://x.test/about');
  await visit('https://x.test/jobs/1/2');
  const [run, ...more] = await runsOf('echo');
  expect(more).toEqual([]);
  expect(await service.sdk.result(run.id)).toMatchObject({ kind: 'url-match', url: 'https://x.test/jobs/1/2' });
  expect((await service.sdk.get(run.id)).inputs).toEqual({ url: 'https://x.test/jobs/1/2', n: 1 });
  expect((await service.api('/hooks/hook', { body: {} })).json.detail).toContain('not active');
  expect(await list('triggers?workflow=hook')).toMatchObject([
    { kind: 'cron', isActive: false, nextAt: null },
    { kind: 'webhook', isActive: false },
  ]);
});

test('a trigger runs a script of its folder', async () => {
  await service.sdk.emit('note', { n: 7 });
  const { id } = await until(async () => (await runsOf('script:workflows/a/scripts/note.js'))[0]);
  expect(await service.sdk.result(id)).toEqual([7, 'note']);
});

test('a file that was broken from the start gets the events that it missed, and nobody gets one twice', async () => {
  expect(await list('faults')).toMatchObject([
    { file: 'workflows/late.yaml', report: expect.stringContaining(':2:1:') },
  ]);
  site.write({ 'workflows/late.yaml': `triggers: [{event: page}]\n${ECHO}` });
  await until(async () => (await runsOf('late')).length >= 2);
  await visit('https://x.test/');
  expect(await Promise.all(['late', 'marker', 'echo'].map(async (name) => (await runsOf(name)).length))).toEqual([
    3, 3, 1,
  ]);
});

test('a switch stops the old layer, and starts the new one from now', async () => {
  expect((await service.api('switch', { body: { name: 'c' } })).status).toBe(404);
  const before = Date.now();
  expect(await site.json('script', 'scripts/choose.js')).toEqual([{ name: 'b', path: 'workflows/b' }, 2]);
  expect(await inForce()).toEqual(['root', 'root']);
  await visit('https://x.test/jobs/3');
  expect(await runsOf('echo')).toHaveLength(1);
  const [first] = await until(async () => (await runsOf('hook')).length > 0 && runsOf('hook'));
  expect(Date.parse(first.trigger.subject)).toBeGreaterThanOrEqual(before);
  expect((await service.api('/hooks/hook', { body: {} })).status).toBe(201);
});

test('disabling the active folder deactivates it', async () => {
  site.write({ 'workflows/b/workflow.json': '{"enabled": false}' });
  await until(async () => (await service.ok('folders')).active === null);
  expect((await service.api('switch', { body: { name: 'b' } })).status).toBe(409);
});

test('a copy of a file takes neither its name nor its schedule, also while that file has a fault', async () => {
  const [live, copy] = ['workflows/weekly.yaml', 'workflows/report.yaml'];
  const text = 'name: report\ntriggers: [{cron: "@yearly"}]\nsteps: {a: {return: live}}';
  const hasFault = (path) => until(async () => (await list('faults')).find(({ file }) => file === path));
  const published = async () => [
    await service.sdk.result((await service.sdk.start('report')).id),
    (await list('triggers?workflow=report')).length,
  ];
  site.write({ [live]: text });
  await until(async () => (await list('triggers?workflow=report')).length > 0);
  site.write({ [copy]: 'steps: {a: {return: draft}}' });
  expect((await hasFault(copy)).report).toContain(`${live} already has the name "report"`);
  expect([await published(), await site.json('run', 'report')]).toEqual([['live', 1], 'live']);
  site.write({ [live]: `${text}\n[` });
  await hasFault(live);
  expect(await published()).toEqual(['live', 1]);
  expect(await site.cli('run', 'report')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`${live}:4:`) });
  for (const file of [live, copy]) fs.rmSync(path.join(site.dir, file));
  await until(async () => (await list('faults')).length === 0);
});

test('a restart keeps the last good version of a broken file, and all of a missing "workflows" folder', async () => {
  await service.crash();
  site.write({ 'tools.json': '{"tools": [\n{]}' });
  const { exitCode, stderr } = await site.cli('validate');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('tools.json:2:2:')]);
  fs.renameSync(path.join(site.dir, 'workflows'), path.join(site.dir, 'away'));
  service = await startService(site);
  expect(await inForce()).toEqual(['root', 'root']);
  expect(await list('workflows')).toHaveLength(4);
  await visit('https://x.test/');
  expect(await service.ok('switch', { name: 'a' })).toEqual({ active: 'a' });
});
