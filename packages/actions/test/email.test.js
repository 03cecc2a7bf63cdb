import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { deliver } from '../src/email/deliver.ts';
import { encodeKref } from '../src/index.ts';
import { workbench } from './support.js';

const { call } = workbench();
let seen;
beforeEach(() => {
  seen = { logins: [], mails: [] };
});

const refusal = (responseCode, message) => Object.assign(new Error(message), { responseCode });
async function mailServer(options) {
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, _session, done) {
      seen.logins.push(`${username} ${password}`);
      done(username === 'nobody' ? refusal(535, `${password} is wrong`) : null, { user: username });
    },
    onRcptTo: ({ address }, _session, done) =>
      done(/^\d/.test(address) ? refusal(Number.parseInt(address, 10), 'not here') : null),
    async onData(stream, { envelope, secure }, done) {
      seen.mails.push({ to: envelope.rcptTo.map(({ address }) => address), secure, raw: await text(stream) });
      done();
    },
    ...options,
  }).on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close());
  return server.server.address().port;
}
const [plain, upgrading, secure] = await Promise.all(
  [{ disabledCommands: ['STARTTLS'] }, {}, { secure: true }].map(mailServer),
);

const settings = { smtpUrl: `smtp://me:p%40ssword@127.0.0.1:${plain}`, emailFrom: 'Bot <bot@example.com>' };
const MAIL = { to: 'a@example.com', subject: 'Hello', text: 'Hi.' };
const send = (args, other, more) => call('email.send', { ...MAIL, ...args }, { ...settings, ...other }, more);

test('a message is sent with its headers as text, and the same id at every attempt', async () => {
  const args = {
    cc: ['', 'C <c@example.com>'],
    bcc: 'hidden@example.com',
    subject: 'Hi\r\nX-Evil: 1',
    html: '',
    from: null,
  };
  const { result } = await send(args);
  expect(result).toMatchObject({ to: [MAIL.to], from: settings.emailFrom, sent: true, delivered: true, rejected: [] });
  const [{ to, raw }] = seen.mails;
  expect([to, seen.logins]).toEqual([[MAIL.to, 'c@example.com', 'hidden@example.com'], ['me p@ssword']]);
  expect(raw).not.toMatch(/^X-Evil|hidden/m);
  expect(raw).toContain(`Message-ID: ${result.message_id}`);
  const idOf = async (idempotencyKey) => (await send({ dryRun: true }, {}, { idempotencyKey })).result.message_id;
  expect([await idOf('key-1'), await idOf('key-2')].map((id) => id === result.message_id)).toEqual([true, false]);
});

test.each([
  { to: 'a@example.com\r\nBcc: b@example.com' },
  { to: 'nobody' },
  { to: '' },
  { text: { path: 'package.json' } },
  { smtp: { port: 'high' } },
])('%j is refused', async (args) => {
  expect([(await send(args)).error.code, seen.mails]).toEqual(['invalid_arguments', []]);
});

test('refusals are visible, and only a 5xx is permanent', async () => {
  const { result, logs } = await send({ cc: '550@example.com' });
  expect(result).toMatchObject({ sent: true, delivered: false, rejected: ['550@example.com'] });
  expect(logs).toEqual([expect.stringMatching(/^warn: .*550@example.com: 550 not here/)]);
  expect((await send({ to: '550@example.com' })).error).toMatchObject({ code: 'smtp', isPermanent: true });
  expect((await send({ to: '451@example.com' })).error).toMatchObject({ code: 'smtp', isPermanent: false });
  const { error } = await send({}, { smtpUrl: settings.smtpUrl.replace('me:', 'nobody:') });
  expect(error.message).toMatch(/535 \*\*\* is wrong$/);
  expect((await send({}, { smtpUrl: undefined })).error.message).toContain('STEPWELL_SMTP_URL');
});

test("a step's own server gets TLS, and not the setting's password", async () => {
  await send({ smtp: { host: '127.0.0.1', port: secure } });
  await send({ smtp: { host: 'localhost', port: String(upgrading), tls: false, username: 'own', password: 'word' } });
  expect([seen.mails.map((mail) => mail.secure), seen.logins]).toEqual([[true, true], ['own word']]);
});

test('a password goes to another machine only under verified TLS, and a refused address gets nothing', async () => {
  const mail = { raw: Buffer.from('Hi.'), envelope: { from: MAIL.to, to: [MAIL.to] } };
  const fault = (host, port, rules) =>
    deliver(
      mail,
      { host, port, login: { user: 'me', pass: 'word' } },
      { signal: new AbortController().signal },
      rules,
    ).catch(({ message }) => message);
  expect(await fault('127.0.0.1', plain, { isLoopback: () => false })).toContain('STARTTLS');
  expect(await fault('127.0.0.1', upgrading, { isLoopback: () => false })).toContain('certificate');
  for (const host of ['127.0.0.1', 'localhost'])
    expect(await fault(host, plain, { isRefused: () => true })).toContain('link-local');
  expect(seen).toEqual({ logins: [], mails: [] });
});

test('aborting closes the connection', async () => {
  const silent = net.createServer();
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const abort = new AbortController();
  const sending = send({}, { smtpUrl: `smtp://127.0.0.1:${silent.address().port}` }, { signal: abort.signal });
  const [socket] = await once(silent, 'connection');
  socket.write('220 ready\r\n');
  await once(socket, 'data');
  abort.abort();
  await once(socket, 'close');
  expect(await sending).toHaveProperty('error');
  silent.close();
});

test('a dry run needs no server, and shows tracked links', async () => {
  const track = { kref: 'kref://a/b.send', baseUrl: 'https://t.example/', secret: 'salt' };
  const body = {
    text: 'See (https://example.com/a_(b)?x=1&y=2).',
    html: `<a href='https://example.com/?x=1&amp;y=2'>See</a><img src="https://example.com/i.png">`,
  };
  const render = async (more) => {
    const { result } = await send({ ...body, dryRun: true, track: { ...track, ...more } }, { smtpUrl: undefined });
    return { ...result, rendered: result.rendered.replaceAll('=\r\n', '').replaceAll('=3D', '=') };
  };
  const { rendered, ...result } = await render();
  expect(result).toMatchObject({ dry_run: true, delivered: false, tracked_kref: track.kref });
  const link = `https://t.example/track/c/${result.encoded_kref}?u=https%3A%2F%2Fexample.com%2F`;
  expect(rendered).toContain(`See (${link}a_%28b%29%3Fx%3D1%26y%3D2).`);
  expect(rendered).toContain(`<a href="${link}%3Fx%3D1%26y%3D2">See</a><img src="https://example.com/i.png">`);
  expect((await render({ baseUrl: '' })).rendered).toContain(body.text);
});

test('a kref token is signed only where there is a secret', () => {
  const kref = 'kref://a/노트.send';
  const signature = createHmac('sha256', 'salt').update(kref).digest().subarray(0, 8);
  const token = encodeKref(kref, 'salt');
  expect(Buffer.from(token, 'base64url')).toEqual(Buffer.concat([Buffer.from(`${kref}:`), signature]));
  expect(Buffer.from(encodeKref(kref), 'base64url')).toEqual(Buffer.from(kref));
});
