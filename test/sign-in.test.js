// Sign-ins to the console, by token and through a real OpenID Connect provider.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { chromiumPath, launchBrowser } from './support/browser.js';
import { canRun, servers } from './support/fixtures.js';
import { CLIENT, startProvider, Visitor } from './support/provider.js';
import { freePort } from './support/servers.js';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const person = (name, groups, more) => ({ email: `${name}@example.com`, email_verified: true, groups, ...more });
const ACCOUNTS = {
  alice: person('Alice', ['staff']),
  bob: person('bob', ['staff', 'finance']),
  carol: person('carol', ['billing']),
  dave: person('dave', ['billing', 'readers']),
  erin: person('erin', ['staff']),
  root: person('root', 'platform'),
  outsider: person('outsider', ['sales', 'constructor']),
  groupless: person('groupless'),
  unverified: person('root', ['platform'], { email_verified: false }),
};
const ASK = 'steps: {a: {call: human.approve, args: "${args}", result: got}, b: {return: "${got.by}"}}';
const OWN_TOKEN = 'a-weak-token-of-my-own';
const COOKIE = 'stepwell_sign_in';

let site, provider, service, port;
const serve = (args, env) =>
  startService(site, args, {
    env: { STEPWELL_TOKEN: OWN_TOKEN, STEPWELL_SIGN_IN_CLIENT_SECRET: CLIENT.secret, ...env },
  });

beforeAll(async () => {
  [site, port] = await Promise.all([Site.create(canRun('redis') ? 'redis' : 'embedded', servers ?? {}), freePort()]);
  provider = await startProvider(ACCOUNTS, `http://127.0.0.1:${port}/sign-in/callback`);
  site.write({
    'stepwell.yaml': `publicUrl: http://127.0.0.1:${port}
signIn:
  issuer: ${provider.issuer}
  clientId: ${CLIENT.id}
  groups:
    platform: admin
    staff: run
    readers: read
    billing: {role: run, workflows: [billing-*]}`,
    'workflows/ask.yaml': ASK,
    'workflows/outer.yaml': 'steps: {a: {call: workflow.run, args: {name: ask, inputs: "${args}"}}}',
    'workflows/billing-ask.yaml': ASK,
    'workflows/mixed.yaml': 'steps: {a: {call: workflow.run, args: {name: billing-ask}}}',
  });
  service = await serve(['--port', String(port)]);
});
afterAll(async () => {
  provider.close();
  await site.close();
});

const begin = async (visitor, to = '', at = service) =>
  (await visitor.fetch(`${at.url}/sign-in/company?${new URLSearchParams({ to })}`)).location;
const refusalOf = async (visitor) => (await visitor.fetch(`${service.url}/sign-in/page`)).json.refusal;
const call = (visitor, path, body, at = service) =>
  visitor.fetch(`${at.url}/api/v1/${path}`, body && { method: 'POST', body: JSON.stringify(body) });
const me = async (visitor, at) => {
  const { status, json } = await call(visitor, 'me', undefined, at);
  return status === 200 ? `${json.name} ${json.role}` : status;
};

/** The provider's answer is taken to the service `endAt`, as a load balancer might. */
async function signIn(login, endAt = service) {
  const visitor = new Visitor();
  const back = await visitor.logIn(await begin(visitor), login);
  await visitor.fetch(back.replace(service.url, endAt.url));
  return visitor;
}

async function signInByToken(token, at = service) {
  const visitor = new Visitor();
  await visitor.fetch(`${at.url}/sign-in`, { method: 'POST', body: JSON.stringify({ token }) });
  return visitor;
}

const waiting = (id) =>
  until(async () => (await service.ok(`runs/${id}/why`)).reasons.find(({ kind }) => kind === 'approval'));
const listed = async () => (await service.ok('sign-ins')).data;

describe('the company sign-in', () => {
  test('says that the provider is down, and works once it is back', async ({ expect }) => {
    const visitor = new Visitor();
    provider.isDown = true;
    expect(await begin(visitor)).toBe(`${service.url}/console/overview`);
    provider.isDown = false;
    expect([await refusalOf(visitor), await refusalOf(visitor)]).toEqual([
      expect.stringMatching(/cannot be used.*503/),
      '',
    ]);
    expect(await me(await signIn('alice'))).toBe('user:alice@example.com run');
  });

  test('gives each role where its groups say', async ({ expect }) => {
    const [root, dave] = [await signIn('root'), await signIn('dave')];
    const statuses = [
      await call(root, 'sign-ins'),
      await call(dave, 'sign-ins'),
      await call(dave, 'queues'),
      await call(dave, 'queues/resume', {}),
      await call(dave, 'workflows/ask/runs', {}),
    ].map(({ status }) => status);
    expect(statuses).toEqual([200, 403, 200, 403, 403]);
  });

  test.for([
    ['outsider', /outsider@example.com is in no group that may use Stepwell.*sales, constructor/],
    ['groupless', /no list of groups for groupless@example.com in the claim "groups"/],
    ['unverified', /does not say that root@example.com is verified/],
    ['nobody', /did not sign you in: access_denied, No such account/],
  ])('tells %s why not', async ([login, reason], { expect }) => {
    const visitor = await signIn(login);
    expect([await me(visitor), await refusalOf(visitor)]).toEqual([401, expect.stringMatching(reason)]);
  });

  test('ends only in the browser that began it, once, and with its own verifier and nonce', async ({ expect }) => {
    const [own, other] = [new Visitor(), new Visitor()];
    const back = await own.logIn(await begin(own), 'alice');
    const attempt = own.cookies.get('stepwell_attempt');
    for (const prepare of [() => {}, () => begin(other)]) {
      await prepare();
      await other.fetch(back);
      expect([await me(other), await refusalOf(other)]).toEqual([401, expect.stringContaining('another browser')]);
    }
    await own.fetch(back);
    expect(await me(own)).toBe('user:alice@example.com run');
    other.cookies.set('stepwell_attempt', attempt);
    await other.fetch(back);
    expect([await me(other), await refusalOf(other)]).toEqual([401, expect.stringContaining('invalid_grant')]);

    for (const [parameter, reason] of Object.entries({ nonce: 'nonce', code_challenge: 'invalid_grant' })) {
      const visitor = new Visitor();
      const url = new URL(await begin(visitor));
      url.searchParams.set(parameter, 'a'.repeat(43));
      await visitor.fetch(await visitor.logIn(url.href, 'alice'));
      expect([await me(visitor), await refusalOf(visitor)]).toEqual([401, expect.stringContaining(reason)]);
    }
  });

  test('returns only to a page of the console', async ({ expect }) => {
    const elsewhere = [
      '//localhost/console/',
      'http://localhost/console/',
      '/console/../sign-in',
      '/console/\\..\\..\\x',
    ];
    for (const to of ['/console/runs/a%20b?tab=log', ...elsewhere]) {
      const visitor = new Visitor();
      const { location } = await visitor.fetch(await visitor.logIn(await begin(visitor, to), 'alice'));
      expect(location).toBe(service.url + (elsewhere.includes(to) ? '/console/overview' : to));
    }
  });
});

describe('a sign-in', () => {
  test('is no token, and ends with signing out', async ({ expect }) => {
    for (const visitor of [await signIn('alice'), await signInByToken(OWN_TOKEN)]) {
      const secret = visitor.cookies.get(COOKIE);
      expect([await me(visitor), (await service.api('me', { as: secret })).status]).toEqual([expect.any(String), 401]);
      expect(Buffer.from(secret, 'base64url').includes(OWN_TOKEN)).toBe(false);
      await visitor.fetch(`${service.url}/sign-out`, { method: 'POST' });
      visitor.cookies.set(COOKIE, secret);
      expect(await me(visitor)).toBe(401);
    }
  });

  test('ends when its token is replaced or revoked', async ({ expect }) => {
    const make = async () => (await service.ok('tokens', { name: 'guest', role: 'read' })).token;
    for (const end of [make, () => service.api('tokens/guest', { method: 'DELETE' })]) {
      const visitor = await signInByToken(await make());
      const state = async () => [await me(visitor), (await listed()).filter(({ name }) => name === 'guest').length];
      expect(await state()).toEqual(['guest read', 1]);
      await end();
      expect(await state()).toEqual([401, 0]);
    }
  });

  test('is listed, and revoked by its id or by its person', async ({ expect }) => {
    const visitors = [await signIn('alice'), await signIn('erin'), await signIn('erin'), await signIn('erin')];
    const cli = (...args) =>
      site.start(['sign-ins', ...args], { env: { STEPWELL_URL: service.url, STEPWELL_TOKEN: OWN_TOKEN } });
    const standing = async () => (await Promise.all(visitors.map((one) => me(one)))).map((who) => who !== 401);
    const [, newest] = /^(\S+) +user:erin@example.com .* staff$/m.exec((await cli()).stdout);
    const all = await listed();
    expect((await service.ok(`sign-ins?limit=2&cursor=${newest}`)).data).toEqual(all.slice(1, 3));
    await cli('revoke', newest);
    expect(await standing()).toEqual([true, true, true, false]);
    expect((await cli('revoke', '--person', 'Erin@example.com')).stderr).toContain('2 sign-ins are revoked');
    expect(await standing()).toEqual([true, false, false, false]);
    for (const path of [`sign-ins/${newest}`, 'sign-ins/none', 'sign-ins?person=erin@example.com'])
      expect((await service.api(path, { method: 'DELETE' })).status).toBe(404);
  });
});

test('approvers can be people and groups, for which no token passes', async ({ expect }) => {
  const [alice, bob, erin] = [await signIn('alice'), await signIn('bob'), await signIn('erin')];
  const tokens = [];
  for (const name of ['alice@example.com', 'finance'])
    tokens.push((await service.ok('tokens', { name, role: 'run' })).token);
  const ask = async (starter, inputs) => waiting((await call(starter, 'workflows/outer/runs', { inputs })).json.id);
  const approve = (visitor, { run }) => call(visitor, `runs/${run}/approve`, {});
  const approvers = ['user:ALICE@example.com', 'group:finance', 'erin@example.com'];

  const first = await ask(bob, { approvers });
  expect(first.message).toContain(
    'Only ALICE@example.com or a member of the group finance or the token erin@example.com may decide',
  );
  for (const as of tokens) expect((await service.api(`runs/${first.run}/approve`, { as, body: {} })).status).toBe(403);
  expect((await approve(bob, first)).json.detail).toContain('user:bob@example.com, who started run');
  expect((await approve(erin, first)).json.detail).toContain('must write "user:erin@example.com"');
  await approve(alice, first);
  expect(await service.sdk.result(first.run)).toBe('user:alice@example.com');

  const second = await ask(bob, { approvers, allowSelf: true });
  await approve(bob, second);
  expect(await service.sdk.result(second.run)).toBe('user:bob@example.com');
});

describe.runIf(canRun('redis'))('on a fleet', () => {
  test('each service ends a sign-in that another began, and judges it by its own settings', async ({ expect }) => {
    const other = await serve(['ledger'], {
      STEPWELL_TOKEN: 'another-token-of-my-own',
      STEPWELL_SIGN_IN_GROUPS: '{"staff": "read"}',
      STEPWELL_SIGN_IN_LIFETIME: '90m',
    });
    const [root, own, alice] = [await signIn('root'), await signInByToken(OWN_TOKEN), await signIn('alice', other)];
    expect([await me(alice), await me(alice, other), await me(root, other), await me(own, other)]).toEqual([
      'user:alice@example.com run',
      'user:alice@example.com read',
      401,
      401,
    ]);
    const [{ createdAt, expiresAt }] = await listed();
    expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(90 * 60_000);
    await other.crash();
  });

  test('the table gives no token away, and drops what has expired', async ({ expect }) => {
    const [own, alice] = [await signInByToken(OWN_TOKEN), await signIn('alice')];
    const stored = JSON.stringify(await site.sql('select * from stepwell.sign_ins'));
    expect(stored).toContain('ownToken');
    for (const secret of [OWN_TOKEN, createHash('sha256').update(OWN_TOKEN).digest('hex'), own.cookies.get(COOKIE)])
      expect(stored).not.toContain(secret);
    await site.sql("update stepwell.sign_ins set basis = 'http://localhost/former' where kind = 'person'");
    expect([await me(own), await me(alice)]).toEqual(['admin admin', 401]);
    await site.sql('update stepwell.sign_ins set expires_at = now()');
    expect([await me(own), await listed()]).toEqual([401, []]);
    await signIn('bob');
    expect(await site.sql('select name from stepwell.sign_ins')).toEqual([{ name: 'user:bob@example.com' }]);
  });

  test('an export has no sign-ins', async ({ expect }) => {
    await signIn('alice');
    await site.cli('export', 'all.jsonl');
    const exported = fs.readFileSync(path.join(site.dir, 'all.jsonl'), 'utf8');
    expect([exported.includes('"tokens"'), exported.includes('sign_ins')]).toEqual([true, false]);
  });

  test('the audit has sign-ins, refusals and revocations', async ({ expect }) => {
    for (const login of ['carol', 'outsider', 'unverified']) await signIn(login);
    await service.api('sign-ins?person=user:carol@example.com', { method: 'DELETE' });
    const rows = await site.sql('select actor, action, subject from stepwell.audit order by id desc limit 4');
    expect(rows.reverse().map((row) => Object.values(row).join(' '))).toEqual([
      'user:carol@example.com sign in user:carol@example.com',
      'user:outsider@example.com refuse sign-in user:outsider@example.com',
      'account:unverified refuse sign-in account:unverified',
      'admin revoke sign-in user:carol@example.com',
    ]);
  });
});

test.runIf(chromiumPath)(
  'a browser signs in at another site, and a limited person has a console',
  async ({ expect, onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { id } = await service.sdk.start('billing-ask', { approvers: 'group:billing' });
    const page = await browser.newPage({ baseURL: service.url });
    const see = (text) => page.getByText(text).first().waitFor();
    const logIn = async (login) => {
      await page.context().clearCookies({ domain: 'localhost' });
      await page.getByRole('link', { name: 'Sign in with your company account' }).click();
      await page.getByLabel('Login').fill(login);
      await page.getByRole('button', { name: 'Go on' }).click();
    };
    const complaints = [];
    page.on('pageerror', ({ message }) => complaints.push(message));
    page.on('response', (response) => response.status() === 403 && complaints.push(response.url()));

    await page.goto(`/console/runs/${id}`);
    await logIn('outsider');
    await see('is in no group that may use Stepwell');
    await logIn('carol');
    await see('user:carol@example.com (run)');
    expect(page.url()).toBe(`${service.url}/console/runs/${id}`);
    await see('Only a member of the group billing may decide');
    await page.getByRole('button', { name: 'Approve', exact: true }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Approve', exact: true }).click();
    expect(await service.sdk.result(id)).toBe('user:carol@example.com');

    expect(await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allInnerTexts()).toEqual([
      'Overview',
      expect.stringMatching(/^Inbox/),
      'Runs',
      'Workflows',
      'Ledger',
      'Audit',
    ]);
    for (const [path, text] of [
      ['overview', 'Submitted in the last day'],
      ['runs', id.slice(-8)],
      ['workflows', 'No schedule, event or webhook'],
      ['workflows/billing-ask', 'human.approve'],
      ['ledger', 'Only billing-*'],
      ['audit', 'approve'],
      ['queues', 'you are limited to the workflows billing-*'],
    ]) {
      await page.goto(`/console/${path}`, { waitUntil: path === 'ledger' ? 'networkidle' : 'load' });
      await see(text);
    }
    expect(complaints).toEqual([]);

    await page.goto('/console/runs');
    await service.api('sign-ins?person=carol@example.com', { method: 'DELETE' });
    await see('Sign in to Stepwell');

    // Dave reads everything, and has "run" only for billing-*.
    const { id: mixed } = await service.sdk.start('mixed');
    await page.goto(`/console/runs/${mixed}`);
    await logIn('dave');
    await see('run: billing-*');
    await see('read: everything');
    const button = (name, within = page) => within.getByRole('button', { name, exact: true });
    await button('Approve').and(page.locator('[aria-disabled="false"]')).waitFor();
    expect([await button('Cancel').isEnabled(), await button('Signal').isEnabled()]).toEqual([false, false]);
    await page.getByRole('link', { name: 'Runs', exact: true }).click();
    await page.getByLabel(`Select ${mixed}`).check();
    expect(await button('Cancel selected').isEnabled()).toBe(false);
    await page.getByRole('link', { name: 'Workflows', exact: true }).click();
    const mayStart = (hasText) => button('Start', page.getByRole('row').filter({ hasText })).isEnabled();
    expect([await mayStart('billing-ask'), await mayStart('outer')]).toEqual([true, false]);
    expect(complaints).toEqual([]);
  },
);
