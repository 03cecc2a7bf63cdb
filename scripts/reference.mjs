// The parts of the manual that come from the registries. Each stands between "<!-- npm run docs: WHAT -->" and
// "<!-- end -->", where WHAT is "functions", "actions", or the names of the actions whose arguments go there.
import fs from 'node:fs';
import path from 'node:path';

const PART = /^(<!-- npm run docs: ([^\n]+) -->\n).*?^(?=<!-- end -->)/gms;
const OPENING = /^<!-- npm run docs: (.+) -->$/gm;

const code = (name) => `\`${name}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
const table = (head, rows) => `\n${row(head)}|${'---|'.repeat(head.length)}\n${rows.map(row).join('')}\n`;

/** The anchor that GitHub gives a heading. */
export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

/** The pages in a folder and its subfolders, by their paths from it. */
export function readPages(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.md'));
  return new Map(names.map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]));
}

function functionTable(functions) {
  const listed = [...functions].filter(([, { about }]) => about).sort(([a], [b]) => (a < b ? -1 : 1));
  const rows = listed.map(([name, { about }]) => [
    code(`${name}(${about.parameters.map((one) => one.name + (one.isOptional ? '?' : '')).join(', ')})`),
    about.parameters.map(({ wanted }) => wanted).join('; '),
    about.gives,
  ]);
  return table(['Function', 'Takes', 'Gives'], rows);
}

/** The actions that the pages in one folder describe, each with a link to the section that has its arguments. */
function actionTable(catalog, pages, folder) {
  const places = new Map();
  for (const [page, text] of pages) {
    for (const { 1: names, index } of text.matchAll(OPENING)) {
      const [, heading] = [...text.slice(0, index).matchAll(/^##+ (.+)$/gm)].at(-1) ?? [];
      for (const name of names.split(' ')) places.set(name, heading ? `${page}#${anchorOf(heading)}` : page);
    }
  }
  const rows = catalog.names.toSorted().flatMap((name) => {
    if (!places.has(name)) throw new Error(`No page has "<!-- npm run docs: ${name} -->", for its arguments.`);
    const place = places.get(name);
    if (path.dirname(place) !== folder) return [];
    return [[`[${code(name)}](${path.basename(place)})`, catalog.find(name).about.does]];
  });
  return table(['Action', 'Does'], rows);
}

/** An argument that several of the actions share has one row. */
function argumentTable(catalog, names) {
  const owners = new Map();
  for (const name of names) {
    const action = catalog.find(name);
    if (!action) throw new Error(`A page asks for the arguments of "${name}", which is no action.`);
    for (const { name: argument, wanted, means } of action.about.args) {
      if (!wanted || !means) throw new Error(`"${argument}" of ${name} needs both describe() and means().`);
      const label = code(argument) + (action.parameters.get(argument).required ? ' (required)' : '');
      const cells = JSON.stringify([label, wanted, means]);
      owners.set(cells, [...(owners.get(cells) ?? []), name]);
    }
  }
  const isShared = (some) => some.length === names.length;
  const hasOwners = ![...owners.values()].every(isShared);
  const rows = Array.from(owners, ([cells, some]) => [
    ...(hasOwners ? [isShared(some) ? 'each' : some.map(code).join(', ')] : []),
    ...JSON.parse(cells),
  ]);
  return table([...(hasOwners ? ['Action'] : []), 'Argument', 'Takes', 'Means'], rows);
}

/** The pages with their generated parts written anew. */
export function withReference(pages, functions, catalog) {
  const write = (what, page) => {
    if (what === 'functions') return functionTable(functions);
    return what === 'actions'
      ? actionTable(catalog, pages, path.dirname(page))
      : argumentTable(catalog, what.split(' '));
  };
  return new Map(
    Array.from(pages, ([page, text]) => [page, text.replace(PART, (_, opening, what) => opening + write(what, page))]),
  );
}
