// `pages`, with mocked responses.
import { expect, test } from 'vitest';
import { run } from './support.js';

const API = 'https://api.example/v1/orders';
const READER = {
  'actions/own.mjs': `export async function list({ of }, { rows }) {
    const all = [];
    for await (const row of rows(of)) all.push(row);
    return all;
  }`,
};

const fetching = (args, pages, more) => ({
  call: 'http.get',
  args: { url: API, ...args },
  pages: { rows: '${body.data}', ...pages },
  result: 'found',
  ...more,
});
const page = (data, rest, headers) => ({ body: { data, ...rest }, headers });
const CURSOR = fetching({ query: { after: '${page.cursor}' } }, { cursor: '${body.next}' });
const LINK = fetching({}, { link: '${body.next}' });
const NUMBER = fetching({ query: { p: '${page.number}' } });
const failing = (text, code = 'invalid_response') => ({ error: { code, message: { $contains: text } } });
/** Expects these requests, in this order. */
const sending = (...all) => ({
  order: all.map((args) => ({ step: 'get', args })),
  calls: [{ step: 'get', count: all.length }],
});

async function check(get, sequence, expected, header) {
  const list = { call: 'own.list', args: { of: '${found}' }, result: 'all' };
  const workflow = { ...header, steps: { get, list, done: { return: '${all}' } } };
  const mocks = [{ step: 'get', sequence }, ...(expected.error ? [] : [{ step: 'list', real: true }])];
  const tests = ` ${JSON.stringify([{ name: 't', mocks, expect: expected }])}`;
  const { faults, count, problems } = await run(JSON.stringify(workflow), tests, READER);
  expect([faults, count, problems]).toEqual(['', 1, {}]);
}

test('a cursor leads past an empty page, and each page has the retries of the step', () =>
  check(
    { ...CURSOR, retry: 2, throttle: { key: 'api', rate: '1/m' } },
    [page([1, 2], { next: 'a' }), { status: 503 }, page([], { next: 0 }), { body: '<html>' }, page([3], { next: '' })],
    {
      output: [1, 2, 3],
      elapsed: { min: '4m' },
      ...sending(...[null, 'a', 'a', 0, 0].map((after) => ({ query: { after } }))),
    },
  ));

test('a cursor can be any value, in a body, and "more" can end it', () =>
  check(
    fetching(
      { body: { after: '${page.cursor}' } },
      { cursor: '${[body.data[0]]}', more: '${body.more}' },
      { call: 'http.post' },
    ),
    [page([1], { more: true }), page([2], { more: false })],
    { output: [1, 2], ...sending({ body: { after: null } }, { body: { after: [1] } }) },
  ));

test('counted pages end at an empty one, or at a 204', async () => {
  const counted = fetching({ query: { p: '${page.number}', skip: '${page.offset}' } });
  const queries = [0, 2, 3].map((skip, at) => ({ query: { p: at + 1, skip } }));
  await check(counted, [page([1, 2]), page([3]), page([])], { output: [1, 2, 3], ...sending(...queries) });
  await check(counted, [{ status: 204 }], { output: [] });
});

test('a link in the header is followed, relative to the page that gave it', () => {
  const linking = (data, url) => page(data, {}, { Link: `</first,1>; rel="first", <${url}>; rel="last NEXT"` });
  return check(
    fetching({ query: { size: 1 } }, { link: '${links.next}' }),
    [linking([1], '?p=2'), linking([2], '../v2/all/3'), linking([3], '4?x'), linking([4], '/5'), page([5])],
    {
      output: [1, 2, 3, 4, 5],
      ...sending(
        { url: API, query: { size: 1 } },
        { url: `${API}?p=2` },
        ...['v2/all/3', 'v2/all/4?x', '5'].map((path) => ({ url: `https://api.example/${path}` })),
      ),
    },
  );
});

test('a secret in a link goes back to its origin, and no credential goes to another', async () => {
  const headers = { 'X-Key': '${secrets.KEY}', Accept: 'application/json' };
  const links = [`${API}?key=secret-KEY`, 'https://cdn.example/3?key=secret-KEY', `${API}?p=4`, null];
  const abroad = { headers: { Accept: 'application/json' } };
  const expected = sending(
    { url: 'https://me:pw@api.example/v1/orders' },
    { url: links[0], headers: { 'X-Key': 'secret-KEY', authorization: 'Basic bWU6cHc=' } },
    { url: 'https://cdn.example/3?key=***', ...abroad },
    { url: links[2], ...abroad },
  );
  expected.calls.push({ step: 'get', args: { headers: { 'X-Key': 'secret-KEY' } }, count: 2 });
  expected.calls.push({ step: 'get', args: { headers: { authorization: { $matches: '.' } } }, count: 1 });
  await check(
    { ...LINK, args: { url: 'https://me:pw@api.example/v1/orders', headers } },
    links.map((next, at) => page([at === 0 ? 'secret-KEY' : at], { next })),
    { output: ['***', 1, 2, 3], logs: ["without the step's credentials"], ...expected },
    { secrets: ['KEY'] },
  );
  const posting = { ...LINK, call: 'http.post', args: { url: API, body: { a: 1 } } };
  await check(
    posting,
    [page([1], { next: links[1] })],
    failing('body is only for https://api.example', 'refused_address'),
  );
});

test('the expressions see a secret masked, and a cursor takes it back to its origin', () => {
  const args = { query: { after: '${page.cursor}', key: '${secrets.KEY}' } };
  return check(
    fetching(args, { rows: '${list.map(body.data, row => text.substring(row, 0, 3))}', cursor: '${body.next}' }),
    [page(['secret-KEY'], { next: 'secret-KEY/2' }), page([])],
    { output: ['***'], ...sending({}, { query: { after: 'secret-KEY/2' } }) },
    { secrets: ['KEY'] },
  );
});

test.each([
  ['a repeated cursor', CURSOR, 'aa', 'page 2 gives the same cursor'],
  ['a cycle of links', LINK, 'abcabca', 'page 7 gives the same link'],
  ['a repeat that the pages get out of', CURSOR, 'abca ', 'page 4 gives the same cursor'],
])('%s fails', (_, step, nexts, message) =>
  check(
    step,
    [...nexts].map((next, at) => page([at], { next: next.trim() })),
    failing(message),
  ),
);

test.each([
  ['a page number that is ignored', NUMBER, [page([1]), page([1])], 'page 2 has the same rows'],
  ['a wrong path to the list', NUMBER, [{ body: { items: [] } }], 'but is null; the page has no "data", only items'],
  [
    'a wrong path to "more"',
    { ...NUMBER, pages: { ...NUMBER.pages, more: '${body.mor}' } },
    [page([1])],
    '"more" must be',
  ],
  [
    'more without a cursor',
    { ...CURSOR, pages: { ...CURSOR.pages, more: '${true}' } },
    [page([1])],
    '"cursor" is empty',
  ],
  ['a link to a file', LINK, [page([1], { next: 'file:///a' })], 'no HTTP address'],
])('%s fails', (_, step, sequence, message) => check(step, sequence, failing(message)));

test.each([
  [{ cursor: '${body.next}' }, [1], 'has no "next", only data, nextCursor'],
  [{ cursor: '${body.next}' }, [], 'has no "next"'],
  [{ cursor: '${body.mor ? body.nextCursor : null}' }, [1], 'has no "mor"'],
  [{ cursor: '${body.nextCursor}', more: '${body.next != null}' }, [1], '"more" would end the pages'],
])('a first page that lacks a key of %j is not taken for the last', (pages, rows, message) =>
  check(fetching(CURSOR.args, pages), [page(rows, { nextCursor: 'a' })], failing(message)),
);

test.each([
  ['${body.paging?.next ?? null}', [page([1])]],
  ['${body.more && body.next}', [page([1], { more: false })]],
  ['${body.next}', [page([], { next: 'a' }), page([1])]],
])('the last page may lack a key of %s', (cursor, sequence) =>
  check(fetching(CURSOR.args, { cursor }), sequence, { output: [1] }),
);

test('arguments that are computed cannot bring "pages"', async () => {
  const workflow = 'steps: {get: {call: http.get, args: "${args.all}"}}';
  const inputs = { all: { url: API, pages: { place: { number: 1 }, paging: '{}' } } };
  const tests = [{ name: 't', inputs, expect: failing('no argument "pages"', 'invalid_arguments') }];
  expect(await run(workflow, ` ${JSON.stringify(tests)}`)).toMatchObject({ count: 1, problems: {} });
});

test('a step that could not page is refused when it is loaded', async () => {
  const steps = {
    '"pages" goes with': { ...LINK, call: 'http.put' },
    'does not send the cursor': fetching({}, CURSOR.pages),
    'has no "cursor"': fetching(CURSOR.args),
    'nothing leads to the next page': fetching(),
    'either "cursor" or "link"': fetching(CURSOR.args, { ...CURSOR.pages, ...LINK.pages }),
    'is read as page.number': fetching({ query: { p: '${page}' } }),
    '"rows" is plain text': fetching(NUMBER.args, { rows: 'data' }),
    'unknown variable "reply"': fetching(NUMBER.args, { rows: '${reply.data}' }),
    'page.offset would be wrong': fetching({ query: { o: '${page.offset}' } }, { rows: '${list.flatten(body)}' }),
    'where the pages end': fetching(NUMBER.args, { rows: '${list.map(list.filter(body, r => r.ok), r => r.id)}' }),
    'has no use beside': fetching({ ...NUMBER.args, raiseForStatus: false }),
  };
  const workflow = JSON.stringify({ steps: { ...Object.values(steps) } }, null, 1);
  const { faults } = await run(workflow, ' [{name: t}]');
  const said = faults.split('\n').filter((line) => line.includes('w.yaml:'));
  expect(said).toEqual(Object.keys(steps).map((message) => expect.stringContaining(message)));
});
