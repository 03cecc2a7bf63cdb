// A call with `pages` becomes a block that calls once for each page. Each call gives the place of the next page, which
// a hidden variable takes to the next call, and the last one gives the rows of all.
import { childrenOf, type Expression, literal, mapChildren, rootVariable, suggest, walk } from '@stepwell/expressions';
import { apply, assign, code, mapOf, variable } from '../build.ts';
import { PAGES } from '../keys/flow.ts';
import { type Instruction, PAGES_ARGUMENT, type Paging, type Step } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { readCall } from './call.ts';
import { readNonText, readTarget, type Site } from './context.ts';
import { readPolicy } from './policy.ts';

const PAGED_ACTIONS = ['http.get', 'http.post', 'http.request'];
const PAGE_KEYS = ['number', 'offset', 'cursor'];
/** What the expressions under `pages` read beside the variables. */
const RESPONSE_NAMES = ['body', 'headers', 'links', 'page'];

/** These give one element for each of their first argument's. */
const ONE_FOR_EACH = ['list.map', 'list.pluck', 'list.reverse', 'list.sort', 'list.sortBy', 'map.keys', 'map.values'];

const isPage = (part: Expression): boolean => part.kind === 'variable' && part.name === 'page';

/** `policies` hold the step's `retry`, `timeout` and `throttle`, which are each page's. */
export function compilePages(site: Site, step: Fields, policies: readonly Fields[]): Instruction {
  const { file, path, name, stage } = site;
  const fields = step.map('pages')?.only(PAGES) ?? step;
  const call = readCall(site, step, ['page']);
  const pages = readPaging(site, fields);
  const keysRead = new Set(Object.values(pages).flatMap((one) => (one ? pageKeysIn(site, one) : [])));
  checkCall(site, step, call, pages, keysRead);

  const place = `the page of ${path}`;
  const atPlace = (part: Expression): Expression => (isPage(part) ? variable(place) : mapChildren(part, atPlace));
  const added = mapOf({
    [PAGES_ARGUMENT]: mapOf({ place: variable(place), variables: outerVariables(fields, pages) }),
  });
  const own = atPlace(call.args);
  const args: Expression =
    own.kind === 'map' && added.kind === 'map'
      ? { kind: 'map', entries: [...own.entries, ...added.entries] }
      : apply('map.merge', own, added);

  const position = file.diagnostics.position(step.node('pages')?.offset ?? step.offset);
  const at = (label: string, following?: string) => ({
    path: `${path}/${label}`,
    name,
    stage,
    parent: path,
    following: following === undefined ? null : `${path}/${following}`,
    ...position,
  });
  const result = readTarget(site, step, 'result');
  // Rows have a length, and a place has none.
  const cases = [{ condition: atPlace(code('page.length === null')), body: `${path}/more/0` }];
  const again = { kind: 'step', path: `${path}/page` } as const;
  const first = mapOf({ number: literal(1), offset: literal(0) });
  const steps: Step[] = [
    { ...at('start', 'page'), does: '', ...assign({ [place]: first }) },
    { ...at('page', 'more'), ...call, args, pages, result: place, policy: readPolicy(site, ...policies) },
    { ...at('more', 'end'), does: '', kind: 'switch', cases },
    { ...at('more/0'), does: '', kind: 'nothing', parent: `${path}/more`, next: again },
    { ...at('end'), does: '', ...assign({ ...(result && { [result]: variable(place) }), [place]: literal(null) }) },
  ];
  file.steps.push(...steps);
  return { kind: 'block', first: `${path}/start` };
}

function readPaging(site: Site, fields: Fields): Paging {
  const read = (key: string): Expression | undefined =>
    fields.has(key) ? readNonText(site, fields, key, RESPONSE_NAMES) : undefined;
  if (fields.has('cursor') && fields.has('link')) fields.errorAtKey('link', '"pages" has either "cursor" or "link"');
  return { rows: read('rows') ?? literal(null), cursor: read('cursor'), link: read('link'), more: read('more') };
}

/** The worker evaluates the expressions under `pages`, so the variables that they read go with the call. */
function outerVariables(fields: Fields, pages: Paging): Expression {
  const names = new Map<string, Expression>();
  for (const [key, expression] of Object.entries(pages).filter(([, one]) => one !== undefined)) {
    walk(expression, (part) => {
      if (part.kind === 'variable' && !RESPONSE_NAMES.includes(part.name)) names.set(part.name, part);
      if (part.kind === 'call' && rootVariable(part) !== undefined)
        fields.errorAtValue(key, `"${key}" cannot change a variable`);
    });
  }
  return { kind: 'map', entries: Array.from(names, ([name, part]) => [literal(name), part]) };
}

/** Which keys of `page` an expression reads. Any other use of it is an error. */
function pageKeysIn(site: Site, part: Expression): string[] {
  const base = part.kind === 'access' ? part.base : part;
  if (!isPage(base)) return childrenOf(part).flatMap((child) => pageKeysIn(site, child));
  const first = part.kind === 'access' ? part.keys[0]?.key : undefined;
  const key = first?.kind === 'literal' ? String(first.value) : '';
  if (!PAGE_KEYS.includes(key)) {
    const { diagnostics, expressions } = site.file;
    const message = 'beside "pages", "page" is read as page.number, page.offset or page.cursor';
    diagnostics.error(expressions.variableOffsets.get(base) ?? 0, message, suggest(key, PAGE_KEYS));
  }
  return [key];
}

/** Whether `rows` surely gives as many rows as the API has sent. */
function keepsCount(rows: Expression): boolean {
  if (rows.kind === 'call')
    return rows.name === 'json.decode' || (ONE_FOR_EACH.includes(rows.name) && rows.args.slice(0, 1).every(keepsCount));
  if (rows.kind === 'choice') return keepsCount(rows.yes) && keepsCount(rows.no);
  if (rows.kind === 'chain') return childrenOf(rows).every(keepsCount);
  return rows.kind !== 'list' || rows.elements.length === 0;
}

function checkCall(
  site: Site,
  step: Fields,
  { action, args }: { action: string; args: Expression },
  pages: Paging,
  keysRead: ReadonlySet<string>,
): undefined {
  const refuse = (message: string, hint?: string): undefined => step.errorAtKey('pages', message, hint);
  if (!PAGED_ACTIONS.includes(action)) return refuse(`"pages" goes with ${PAGED_ACTIONS.join(', ')}`);
  if (step.has('batch')) return refuse('a step has either "pages" or "batch"');
  const written = step.node('args');
  for (const name of ['as', 'raiseForStatus'])
    if (written?.kind === 'map' && written.entries.has(name))
      refuse(`"${name}" has no use beside "pages": each page is JSON, and an error status raises`);

  const keys = pageKeysIn(site, args);
  if (keys.some((key) => !PAGE_KEYS.includes(key))) return;
  if (pages.cursor && !keys.includes('cursor'))
    refuse('"args" does not send the cursor', `add it, as in query: {after: "\${page.cursor}"}`);
  else if (!pages.cursor && keys.includes('cursor'))
    refuse('"args" reads page.cursor, but "pages" has no "cursor"', `add it, as in cursor: \${body.next}`);
  else if (!pages.cursor && !pages.link && keys.length === 0)
    refuse('nothing leads to the next page', 'add "cursor" or "link", or read page.number or page.offset in "args"');

  if (keepsCount(pages.rows)) return;
  const fault = '"rows" may give more or fewer rows than the API has sent';
  if (keys.includes('offset') || keysRead.has('offset'))
    refuse(`${fault}, so page.offset would be wrong`, 'give every row, or count with page.number and end with "more"');
  else if (!pages.cursor && !pages.link && !pages.more)
    refuse(`${fault}, so it cannot tell where the pages end`, `add "more", as in more: \${body.data.length > 0}`);
}
