// The manual says what the product does.
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { Registry } from '../packages/actions/src/index.ts';
import { FUNCTIONS, LIMITS } from '../packages/expressions/src/index.ts';
import { anchorOf, readPages, withReference } from '../scripts/reference.mjs';
import { test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { ROOT } from './support/site.js';

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const examplesOf = (file) => Array.from(read(file).matchAll(/^```yaml\n(.*?)^```/gms), ([, text]) => text);

const DOCS = readPages(path.join(ROOT, 'docs'));
const PAGES = ['README.md', 'CONTRIBUTING.md', ...Array.from(DOCS.keys(), (name) => `docs/${name}`)];
const withoutBlocks = (file) => read(file).replace(/^ *```.*?^ *```/gms, '');
const anchorsOf = (file) => Array.from(withoutBlocks(file).matchAll(/^#+ (.+)$/gm), ([, heading]) => anchorOf(heading));

/** A page's relative links, as paths from the root. */
function linksOf(page) {
  const links = withoutBlocks(page)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
  return Array.from(links, ([, to, anchor]) => ({ page, file: to ? path.join(path.dirname(page), to) : page, anchor }));
}

describe.concurrent('the docs', () => {
  test('have examples that give what they say', async ({ open, expect }) => {
    const site = await open('embedded');
    const { submit, finished, api } = await startService(site);
    const examples = PAGES.filter((page) => page.startsWith('docs/')).flatMap(examplesOf);
    expect(examples.length).toBeGreaterThan(3);
    for (const example of examples) {
      site.write({ 'w.yaml': example });
      const { id, error } = await finished((await submit('w.yaml')).id);
      expect([error, (await api(`runs/${id}/output`)).text], example).toEqual([
        null,
        /^# gives (.*)$/m.exec(example)[1],
      ]);
    }
    site.write({ 'crawl.yaml': examplesOf('README.md')[0] });
    expect(await site.json('run', 'crawl.yaml', '--input', `urls=["${site.witness.url}/page"]`)).toEqual(['page']);
  });

  test('have the reference that "npm run docs" writes', async ({ expect }) => {
    const catalog = await new Registry({ workspace: ROOT }).catalog();
    for (const [page, text] of withReference(DOCS, FUNCTIONS, catalog)) expect(DOCS.get(page), page).toBe(text);
    expect(DOCS.get('expressions.md')).toContain('| `list.slice(list, start, end?)` |');
    expect(DOCS.get('actions.md')).toContain('[`agent.run`](agents.md)');
    expect(DOCS.get('compat/choosing.md')).toContain('[`script.run`](scripts.md)');
  });

  test('link only to files and headings that exist', ({ expect }) => {
    const links = [...PAGES, 'examples/crawler/README.md', 'examples/backend/README.md'].flatMap(linksOf);
    const isBroken = ({ file, anchor }) =>
      !fs.existsSync(path.join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    expect(links.filter(isBroken)).toEqual([]);
  });

  test('are all listed in the README', ({ expect }) => {
    const listed = linksOf('README.md').map(({ file }) => file);
    expect(PAGES.filter((page) => !listed.includes(page))).toEqual(['README.md']);
  });

  test('keep the other systems in their own part', ({ expect }) => {
    const foreign = /Sakura|Deplite|DEPLITE|Revka|REVKA|Guida|kref|\b([Jj]ob|[Gg]raph) files?\b|`g[.`]/;
    // The generated tables repeat the actions' own descriptions.
    const proseOf = (text) => text.replace(/^<!-- npm run docs: .*?^<!-- end -->/gms, '');
    const pages = [...DOCS].filter(([name]) => !name.startsWith('compat/') && name !== 'architecture.md');
    expect(pages.filter(([, text]) => foreign.test(proseOf(text))).map(([name]) => name)).toEqual([]);
  });

  test('name only source files that exist, in CONTRIBUTING', ({ expect }) => {
    const named = Array.from(
      read('CONTRIBUTING.md').matchAll(/`((?:packages|docs|test)\/[^`]+)`/g),
      ([, file]) => file,
    );
    expect(named.length).toBeGreaterThan(5);
    expect(named.filter((file) => !fs.existsSync(path.join(ROOT, file)))).toEqual([]);
  });

  test('follow a run only through files that exist', ({ expect }) => {
    const named = Array.from(
      read('docs/architecture.md').matchAll(/`(?:packages\/)?(\w+\/src\/[^`]+)`/g),
      ([, file]) => file,
    );
    expect(named.length).toBeGreaterThan(10);
    expect(named.filter((file) => !fs.existsSync(path.join(ROOT, 'packages', file)))).toEqual([]);
  });

  test('list every limit', ({ expect }) => {
    expect(Object.keys(LIMITS).filter((name) => !read('docs/settings.md').includes(`| \`${name}\` |`))).toEqual([]);
  });
});
