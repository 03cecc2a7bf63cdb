// Masking leaves data alone, and a secret that came from an origin goes back only there.
import fs from 'node:fs';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { startMirror } from '../support/mirror.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';

const KEY = 'made/up+key "0123456789"';
const PLAIN = 'made-up-token-0123456789';

describe('masking', () => {
  let site, service, home, other;
  beforeAll(async () => {
    [site, home, other] = await Promise.all([Site.create('embedded'), startMirror(), startMirror()]);
    const database = servers?.postgresUrl.replace('@', ':postgres@') ?? '';
    Object.assign(site.env, { KEY, PLAIN, PIN: '1234', WORD: 'sesame', CODE: '905127', DB: database });
    site.write({
      'actions/own.mjs':
        'export const env = () => `learn postgres 1234 ${process.env.PLAIN}`; export const byKey = ({ keys }) => Object.fromEntries(keys.map((key, at) => [key, at])); export const length = ({ text }) => text.length;',
      'taker.js': `export const main = async () => void (await g.http.get((await g.store.get('default', 'next')).data));`,
      'forms.js': `export async function main({ url, page }) {
        const next = new URL(page.next);
        next.searchParams.set('more', 2);
        const e = encodeURIComponent;
        const twice = [e('/?key=' + e(page.key)), e(next.href), e(page.next), String(new URLSearchParams({ b: next.href })).slice(2)];
        await g.http.get(url + '/page?' + twice.map((link, at) => at + '=' + link).join('&'));
        await g.http.get(next.href);
        await g.http.get(url + '/page?key=' + encodeURIComponent(page.key));
        await g.http.post(url + '/echo', { body: JSON.stringify([page.key, JSON.stringify(page.key)]) });
        return btoa(page.key);
      }`,
      'workflows/follow.yaml': 'secrets: [KEY]\nsteps: {get: {call: http.get, args: {url: "${args.url}"}}}',
      'pager.js': `export async function main({ url }) {
        const first = await g.http.post(url + '/echo', { body: g.input.seal });
        return first.body;
      }`,
    });
    service = await startService(site);
  });
  afterAll(() => Promise.all([site.close(), home.close(), other.close()]));

  const run = (steps, inputs = {}, id = undefined) =>
    service.ok('runs?wait=60', { id, inputs, source: `secrets: [KEY, PLAIN, PIN, WORD, CODE, DB]\nsteps: {${steps}}` });
  const first = (secret = 'KEY') =>
    `first: {call: http.get, args: {url: "${home.url}/page", query: {key: "\${secrets.${secret}}"}}, result: got},
     read: {assign: {page: "\${json.decode(got.body)}"}}`;
  const post = (to, body) => `post: {call: http.post, args: {url: "${to}", body: "\${${body}}"}, result: sent}`;
  const notes = async ({ id }) => (await service.ok(`runs/${id}/steps`)).diagnostics.map(({ message }) => message);

  test('passes over secrets that the step did not have, and over digits among others', async ({ expect }) => {
    const without = await run(`${post(`${home.url}/echo`, `'1234 ${PLAIN}'`)}, end: {return: "\${sent.body}"}`);
    expect([without.output, await notes(without)]).toEqual([`1234 ${PLAIN}`, []]);
    const given = await run(
      `${post(`${home.url}/echo`, "'order 81234, PIN ' + secrets.PIN")}, end: {return: "\${sent.body}"}`,
    );
    expect(given.output).toBe('order 81234, PIN ***');
    expect(await notes(given)).toEqual(['masking has changed the result, which held the secret PIN']);
  });

  test('finds a secret that a server has kept from another step', async ({ expect }) => {
    const { output } = await run(
      `${first('PLAIN')}, ${post(`${home.url}/echo`, `'kept ${PLAIN}'`)}, end: {return: "\${sent.body}"}`,
    );
    expect(output).toBe('kept ***');
  });

  test.runIf(servers)(
    "leaves a connection's password in rows, but not a secret in the parameters",
    async ({ expect }) => {
      const args =
        '{url: "${secrets.DB}", sql: "select $1::text as a, $2::text as b", params: [learn postgres, "${secrets.PLAIN}"]}';
      const { output } = await run(`q: {call: sql.query, args: ${args}, result: got}, end: {return: "\${got.rows}"}`);
      expect(output).toEqual([{ a: 'learn postgres', b: '***' }]);
    },
  );

  test("finds what the user's code took from the environment, unless chance could have put it there", async ({
    expect,
  }) => {
    const { output } = await run('own: {call: own.env, result: got}, end: {return: "${got}"}');
    expect(output).toBe('learn postgres 1234 ***');
  });

  test('gives the origin its secret again, in whatever form the text has by then', async ({ expect }) => {
    const steps = `${first()}, next: {call: http.get, args: {url: "\${page.next}"}},
      query: {call: http.get, args: {url: "${home.url}/page", query: {key: "\${page.key}"}}},
      glued: {call: http.get, args: {url: "${home.url}/page?key=\${text.urlEncode(page.key)}"}},
      ${post(`${home.url}/echo`, 'got.body')}, end: {return: "\${page}"}`;
    const ended = await run(steps);
    const [next, query, glued, whole] = home.requests.slice(-4);
    expect([next.query, query.query.key, glued.query.key, JSON.parse(whole.body).key]).toEqual([
      { key: KEY, more: '1' },
      KEY,
      KEY,
      KEY,
    ]);
    await site.cli('export', 'all.ndjson');
    expect(fs.readFileSync(`${site.dir}/all.ndjson`, 'utf8')).not.toContain('0123456789%22');
    expect(JSON.stringify(ended)).not.toContain('0123456789');
  });

  test('gives it to no other place, also not by a redirect', async ({ expect }) => {
    const elsewhere = await run(`${first('PLAIN')}, ${post(`${other.url}/echo`, 'page.key')}`);
    expect([String(other.requests.at(-1).body), (await notes(elsewhere)).length]).toEqual(['***', 2]);
    const before = other.requests.length;
    const { error } = await run(`${first('PLAIN')}, ${post(`${home.url}/away?to=${other.url}/echo`, 'page.key')}`);
    expect([error.code, other.requests.length]).toEqual(['refused_address', before]);
  });

  test('takes no seal from outside', async ({ expect }) => {
    const { output } = await run(`${first('PLAIN')}, end: {return: "\${text.split(page.key, '')}"}`);
    const seal = output.join('');
    const send = post(`${home.url}/echo`, 'args.text');
    const before = home.requests.length;
    expect([(await run(send, { text: seal })).error.code, home.requests.length]).toEqual(['missing_secret', before]);
    const keep = 'keep: {call: store.set, args: {key: doubled, value: "${args.text}"}}';
    expect((await run(keep, { text: seal + seal.slice(3) })).error.message).toContain("another run's secrets");
    const forged = `${seal.slice(0, 4)}${seal[4] === 'A' ? 'B' : 'A'}${seal.slice(5)}`;
    for (const text of [forged, '***']) {
      await run(send, { text });
      expect(String(home.requests.at(-1).body)).toBe(text);
    }
    const laundered = `keep: {call: store.set, args: {key: k, value: "\${args.text}"}}, take: {call: store.get, args: {key: k}, result: text}`;
    await run(`${laundered}, ${post(`${home.url}/echo`, 'text')}`, { text: seal });
    expect(String(home.requests.at(-1).body)).toBe('***');
    const respelt = { text: `"${seal.slice(0, -1)}\\u007E"` };
    const { error } = await run(`${laundered}, ${post(`${home.url}/echo`, 'json.decode(text)')}`, respelt);
    expect(error.code).toBe('missing_secret');
  });

  test('lets a link be the same in every run, as a key and in a comparison', async ({ expect }) => {
    const once = `${first()}, seen: {call: store.get, args: {key: "\${page.next}", default: false}, result: seen},
      mark: {call: store.set, args: {key: "\${page.next}", value: true}}, end: {return: "\${[seen, page.next, base64.encode(page.next)]}"}`;
    const [a, b] = [(await run(once)).output, (await run(once)).output];
    expect([a[0], b]).toEqual([false, [true, a[1], btoa(a[1])]]);
    const tests =
      'page.next == args.link, list.contains([args.link], page.next), map.has(known, page.next), known[page.next], text.contains(args.link, page.next), ' +
      'text.startsWith(page.next, args.link), map.delete(known, page.next) == {}, map.put(known, page.next, true) == known, map.has(map.put({}, page.next, 1), args.link)';
    const known = `know: {assign: {known: "\${map.put({}, args.link, true)}"}}`;
    const { output } = await run(`${first()}, ${known}, end: {return: "\${[${tests}]}"}`, { link: a[1] });
    expect(output).toEqual(Array(9).fill(true));
    const each = `each: {parallel: {in: "\${[page.next]}", as: link, key: "\${link}", steps: {a: {call: sys.log}}}}`;
    const { id } = await run(`${first()}, ${each}`);
    expect((await service.ok(`runs/${id}/items`)).data.map(({ key }) => key)).toEqual([a[1]]);
  });

  test('fails a step whose result would lose a key to masking', async ({ expect }) => {
    const usage = `get: {call: own.byKey, args: {keys: ["\${secrets.KEY}", "\${secrets.PLAIN}"]}, result: r}`;
    expect((await run(usage)).error.message).toContain('the same but for what is masked');
  });

  test("gives a command and the user's action no tag, and says so", async ({ expect }) => {
    const ended = await run(`${first()}, own: {call: own.length, args: {text: "\${page.key}"}, result: own},
      sh: {run: 'printf %s "$V" | wc -c', env: {V: "\${page.key}"}, result: sh}, end: {return: "\${[own, sh.stdout]}"}`);
    expect([ended.output.map(Number), (await notes(ended)).length]).toEqual([[3, 3], 3]);
  });

  test('escapes the secret where the text has been made JSON again', async ({ expect }) => {
    await run(
      `${first()}, ${post(`${home.url}/echo`, 'json.encode([page.key, json.encode(page.key), got.body, text.urlEncode(page.key)])')}`,
    );
    const [once, twice, whole, forUrl] = JSON.parse(home.requests.at(-1).body);
    expect([once, JSON.parse(twice), JSON.parse(whole).key, decodeURIComponent(forUrl)]).toEqual(Array(4).fill(KEY));
  });

  test('escapes the secret where a script has made JSON, a query or a part of a URL', async ({ expect }) => {
    const script = `go: {call: script.run, args: {path: forms.js, input: {url: "${home.url}", page: "\${page}"}}, result: r}`;
    const { output } = await run(`${first()}, ${script}, end: {return: "\${r}"}`);
    const [links, form, part, json] = home.requests.slice(-4);
    const inLinks = Object.values(links.query).map((link) => new URL(link, home.url).searchParams.get('key'));
    expect(inLinks).toEqual(Array(4).fill(KEY));
    const [once, twice] = JSON.parse(json.body);
    expect([form.query.key, part.query.key, once, JSON.parse(twice), output]).toEqual([
      KEY,
      KEY,
      KEY,
      KEY,
      btoa('***'),
    ]);
  });

  test('keeps a link good for a child, a script, a fork, and a later run that takes it from the store', async ({
    expect,
  }) => {
    const keys = (count) => home.requests.slice(-count).map(({ query, body }) => query.key ?? String(body));
    const steps = `${first()}, keep: {call: store.set, args: {key: next, value: "\${page.next}"}},
      child: {call: workflow.run, args: {name: follow, inputs: {url: "\${page.next}"}}},
      script: {call: script.run, args: {path: pager.js, input: {url: "${home.url}", seal: "\${page.key}"}}}`;
    expect([(await run(steps, {}, 'carried')).error, keys(3)]).toEqual([null, [KEY, KEY, KEY]]);
    const before = home.requests.length;
    await service.ok('runs/carried/replay?wait=60', { from: 'child' });
    await run('take: {call: store.get, args: {key: next}, result: url}, get: {call: http.get, args: {url: "${url}"}}');
    await run('take: {call: script.run, args: {path: taker.js}}');
    expect([home.requests.length - before, keys(4)]).toEqual([4, [KEY, KEY, KEY, KEY]]);
  });

  test('a test sees the secret in a link that goes back to its origin', async ({ expect }) => {
    site.write({
      'pages.yaml': `secrets: [KEY]
steps:
  first: {call: http.get, args: {url: "https://a.example/?key=\${secrets.KEY}"}, result: got}
  second: {call: http.get, args: {url: "\${got.body}"}}`,
      'pages.test.yaml': `workflow: ./pages.yaml
tests:
  - name: follows
    mocks:
      - {step: first, body: "https://a.example/2?key=secret-KEY"}
      - {step: second, args: {url: "https://a.example/2?key=secret-KEY"}}`,
    });
    expect(await site.cli('test', 'pages.test.yaml')).toMatchObject({ exitCode: 0 });
  });

  test('stores no file that holds a secret', async ({ expect }) => {
    const args = `{url: "${home.url}/page", query: {key: "\${secrets.PLAIN}"}, as: file}`;
    expect((await run(`get: {call: http.get, args: ${args}}`)).error.code).toBe('secret_in_file');
    const printed = async (command) =>
      (await run(`sh: {run: '${command}', result: sh}, end: {return: "\${sh.stdout}"}`)).error?.code;
    expect([
      await printed('printf "K\\344se %s" "$WORD"'),
      await printed('printf %s "$PLAIN" | iconv -t utf-16'),
      await printed('printf "\\376\\377"; printf %s "$PLAIN" | iconv -t utf-16be'),
      await printed('printf "\\344 %s" "$CODE"'),
      await printed('printf %s "$CODE" | iconv -t utf-16'),
      await printed('printf "\\344 8%s9" "$CODE"'),
      await printed('printf "\\344 learn postgres"'),
    ]).toEqual([...Array(5).fill('secret_in_file'), undefined, undefined]);
  });
});
