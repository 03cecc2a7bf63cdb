// What `stepwell init` makes works as it is, beside one embedded `stepwell serve`.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { serveScripts } from './support/scripts.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

let site;
let service;
let first;
beforeAll(async () => {
  site = (await Site.create('embedded')).write({ '.gitignore': 'mine\n' });
  first = await site.cli('init');
  await site.cli('init', 'Shop', '--template', 'scraper');
  expect(fs.existsSync(path.join(site.dir, '.stepwell'))).toBe(false);
  service = await serveScripts(site);
});
afterAll(() => site.close());

const script = (file, input) => service.result(file, undefined, { input });
const listed = async (route) => (await service.ok(route)).data;
async function activate(name, template) {
  await service.ok('folders', { name, template });
  await service.ok('switch', { name });
  await until(async () => (await listed('views')).some(({ layer }) => layer === name));
}

test('a new workspace runs, and keeps the files that were there', async () => {
  expect(first.stdout).toMatch(/Kept .gitignore.*Made jsconfig.json.*stepwell run hello/s);
  expect(fs.readFileSync(path.join(site.dir, '.gitignore'), 'utf8')).toBe('mine\n');
  expect((await service.ok('workflows/hello/runs?wait=60', {})).output).toBe('Hello, world!');
  expect(await script('scripts/hello.js', { name: 'Ada' })).toBe('Hello, Ada! This is visit 1.');
});

test('under npx, the commands that it names start with npx', async () => {
  const { stdout } = await site.start(['init'], { env: { npm_lifecycle_script: 'stepwell' } });
  expect(stdout).toMatch(/^ {2}npx stepwell run hello/m);
});

test('its first test passes', async () => {
  expect(await site.cli('test')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 test passed') });
});

test('its editor files lead to schemas and types that are there', () => {
  const read = (file) => fs.readFileSync(path.join(site.dir, file), 'utf8');
  const settings = JSON.parse(read('.vscode/settings.json'));
  const schemas = [
    ...Object.keys(settings['yaml.schemas']),
    ...settings['json.schemas'].map(({ url }) => url),
    ...['workflows/hello.yaml', 'tests/hello.test.yaml'].map((file) =>
      path.join(file, '..', /schema=(.*)/.exec(read(file))[1]),
    ),
  ];
  for (const file of schemas) expect(JSON.parse(read(file)).$schema).toContain('draft-07');
  expect(read(JSON.parse(read('jsconfig.json')).files[0])).toContain('declare const g');
});

test("--editor renews the schemas with the workspace's actions, and keeps the user's settings", async () => {
  const mine = '// mine\n{}';
  site.write({ '.vscode/settings.json': mine, 'actions/images.mjs': 'export function resize() {}' });
  const { stdout } = await site.cli('init', '--editor');
  const read = (file) => fs.readFileSync(path.join(site.dir, file), 'utf8');
  expect(read('.vscode/settings.json')).toBe(mine);
  const [, model] = /add the keys of (\S+) to .vscode\/settings.json$/.exec(stdout);
  expect(read(model)).toContain('yaml.schemas');
  expect(read('.stepwell-editor/workflow.schema.json')).toContain('"images.resize"');
  expect(await site.json('schema')).toEqual(JSON.parse(read('.stepwell-editor/workflow.schema.json')));
});

test('graph draws a workflow by its name, and schema refuses an unknown kind', async () => {
  expect((await site.cli('graph', 'hello')).stdout).toBe('flowchart TD\n  n1["greet<br>return"]');
  expect(await site.cli('schema', 'setings')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('mean "settings"'),
  });
});

test('blank is the default', async () => {
  expect((await listed('templates')).map(({ name }) => name)).toEqual(['blank', 'scraper', 'monitor', 'processor']);
  const { files } = await service.ok('folders', { name: 'plain' });
  expect(files).toEqual(['workflows/plain/scripts/main.js']);
  expect(await script(files[0], { a: 1 })).toEqual({ a: 1 });
});

test('a scraper makes the page of an event searchable', async () => {
  const url = `${site.witness.url}/page?hold=never`;
  await service.ok('switch', { name: 'shop' });
  await service.ok('events', { name: 'Shop.requested', data: { url } });
  await until(() => site.witness.count('page'));
  site.witness.of('page')[0].answer('<title>Kettles</title><script>unseen</script><p>Copper, two litres');
  const search = (text) => script('workflows/Shop/scripts/search.js', { text });
  await until(async () => (await search('copper')).length);
  expect(await search('copper')).toMatchObject([{ url, title: 'Kettles' }]);
  expect(await search('unseen')).toEqual([]);
});

test('a monitor notices a change, and fetches only what it watches', async () => {
  await activate('eye', 'monitor');
  const url = `${site.witness.url}/price?hold=never`;
  const watching = script('workflows/eye/scripts/watch.js', { url });
  (await until(() => site.witness.of('price')[0])).answer('10');
  await watching;
  expect((await script('workflows/eye/scripts/check.js', { url: `${site.witness.url}/other` })).checked).toBe(0);

  await service.ok('events', { name: 'visited', data: { url } });
  const [change] = await until(async () => {
    for (const request of site.witness.held()) request.answer('12');
    const { json } = await service.api('queues/eye-changes/items');
    return json.data?.length && json.data;
  });
  expect(change.data).toEqual({ url, status: 200 });
});

test('a processor takes a text through both queues', async () => {
  await activate('mill', 'processor');
  const { key } = await script('workflows/mill/scripts/add.js', { text: ' two \n words ' });
  const { data } = await until(async () => {
    const { status, json } = await service.api(`store/mill/${key}`);
    return status === 200 && json;
  });
  expect(data).toEqual({ text: 'two words', words: 2 });
  expect(await listed('faults')).toEqual([]);
  expect(service.child.said).not.toMatch(/warn/i);
});

test('validate says so of a script, and of a file that is out of its place', async () => {
  site.write({ 'elsewhere/queues.json': '{"workers": []}' });
  const { exitCode, stderr } = await site.cli('validate', 'scripts/hello.js', 'elsewhere/queues.json');
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^scripts\/hello.js: a script is not .*\nelsewhere\/queues.json: .* in this place/);
});

test('an unsafe or taken name, or a weaker token, makes nothing', async () => {
  const folders = () => fs.readdirSync(path.join(site.dir, 'workflows'));
  const before = folders();
  const status = async (name, as) => (await service.api('folders', { body: { name }, as })).status;
  for (const name of ['', '../up', '.hidden', "it's", 'node_modules', 'a'.repeat(65)]) {
    expect(await status(name), name).toBe(400);
  }
  expect(await status('SHOP')).toBe(409);
  expect(await status('fine', (await service.ok('tokens', { name: 'runner', role: 'run' })).token)).toBe(403);
  expect(await site.cli('init', 'shop')).toMatchObject({
    exitCode: 2,
    stderr: 'workflows/Shop already exists. Choose another name.\nFor its options and examples: stepwell init --help',
  });
  expect(folders()).toEqual(before);
});
