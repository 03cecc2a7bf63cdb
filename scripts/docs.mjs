// Rewrites the parts of docs/ that come from the registries of functions and actions.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';
import { readPages, withReference } from './reference.mjs';

const folder = fileURLToPath(new URL('../docs', import.meta.url));
const jiti = createJiti(import.meta.url);
const { FUNCTIONS } = await jiti.import('../packages/expressions/src/index.ts');
const { Registry } = await jiti.import('../packages/actions/src/index.ts');

const pages = readPages(folder);
for (const [page, text] of withReference(pages, FUNCTIONS, await new Registry({ workspace: folder }).catalog())) {
  if (text === pages.get(page)) continue;
  fs.writeFileSync(path.join(folder, page), text);
  console.log(`Rewrote docs/${page}`);
}
