// Everything that speaks HTTP, behind a real tinyproxy. It hands every request to this test's stand-in for the internet.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { describe, expect } from 'vitest';
import { makeCertificate } from './support/certificates.js';
import { canRun, test } from './support/fixtures.js';
import { asProgram, findProgram, freePort, privateFolder, serve } from './support/servers.js';

const PASSWORD = 'otter-pebble';
const ANSWER = {
  access_token: 'kestrel-token',
  choices: [{ message: { content: 'from the model' } }],
  result: { id: 't1', status: { state: 'completed' }, artifacts: [{ parts: [{ text: 'from the peer' }] }] },
};

async function startInternet(folder) {
  const { key, cert } = await makeCertificate(folder, 'DNS:api.test');
  const seen = [];
  const answer = ({ url, headers, socket }, response) => {
    seen.push(socket.encrypted ? `https://${socket.servername}${url}` : url);
    if (headers['proxy-authorization']) seen.push('the password of the proxy');
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(ANSWER));
  };
  const secure = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, answer);
  const server = http.createServer(answer).on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { seen, cert, port: server.address().port, close: () => server.close().closeAllConnections() };
}

async function startTinyproxy(upstreamPort) {
  const [port, { folder }] = [await freePort(), privateFolder('tinyproxy')];
  const settings = [`Port ${port}`, 'Listen 127.0.0.1', 'ConnectPort 443', `BasicAuth me ${PASSWORD}`];
  fs.writeFileSync(path.join(folder, 'conf'), [...settings, `Upstream http 127.0.0.1:${upstreamPort}`, ''].join('\n'));
  const answers = async () => {
    const socket = net.connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  };
  const program = asProgram(folder, findProgram('tinyproxy'), ['-d', '-c', 'conf'], 'SIGKILL');
  const { url, stop } = await serve(`http://me:${PASSWORD}@127.0.0.1:${port}`, answers, program);
  return { url, close: stop };
}

describe.runIf(canRun('postgres') && findProgram('tinyproxy') && findProgram('openssl'))('behind a proxy', () => {
  test('steps, tokens, notices, scripts, models and remote agents get through', async ({ open, own }) => {
    const site = (await open('postgres')).write({
      'get.js': "async function main() { return (await g.http.get('https://api.test/script')).status; }",
      'flow.yaml': `
secrets: [{name: TOKEN, oauth2: {tokenUrl: "https://api.test/token", clientId: app, clientSecret: CLIENT_SECRET}}]
steps:
  plain: {call: http.post, args: {url: "http://api.test:8080/plain?a=1", body: {a: 1}}}
  secure: {call: http.get, args: {url: "https://api.test/secure", headers: {Authorization: "\${secrets.TOKEN}"}}}
  notice: {call: notify.send, args: {channels: ops, message: Hi}}
  script: {call: script.run, args: {path: get.js}}
  model: {call: agent.run, args: {prompt: Count.}, result: model}
  peer: {call: a2a.send, args: {url: "https://api.test/peer", message: Count.}, result: peer}
  loopback: {call: http.get, args: {url: "@WITNESS@/direct"}}
  exempt: {try: {call: http.get, args: {url: "http://db.corp.test/"}}, except: {as: error, assign: {exempt: "\${error.message}"}}}
  forged: {try: {call: http.get, args: {url: "https://other.test/"}}, except: {as: error, assign: {forged: "\${error.message}"}}}
  shell: {run: 'echo "$https_proxy"'}
  done: {return: "\${[model.text, peer.text, exempt, forged]}"}`,
    });
    const internet = await own(startInternet(site.dir));
    const proxy = await own(startTinyproxy(internet.port));
    const env = {
      http_proxy: '',
      HTTP_PROXY: proxy.url,
      https_proxy: proxy.url,
      no_proxy: '.corp.test',
      NODE_EXTRA_CA_CERTS: internet.cert,
      CLIENT_SECRET: 'made-up-secret',
      STEPWELL_CHANNELS_OPS: 'https://api.test/notice',
      STEPWELL_AGENT_API_URL: 'https://api.test/v1',
      STEPWELL_AGENT_API_MODEL: 'any',
    };
    const { child } = await site.serve([], { env, preload: 'no-names.mjs' });
    const { stdout, stderr } = await site.cli('run', 'flow.yaml', '--id', 'one');
    expect(stdout, stderr).not.toBe('');
    expect(JSON.parse(stdout)).toEqual([
      'from the model',
      'from the peer\n',
      expect.stringContaining('ENOTFOUND db.corp.test'),
      expect.stringContaining("does not match certificate's altnames"),
    ]);
    const paths = ['token', 'secure', 'notice', 'script', 'v1/chat/completions', 'peer'];
    expect(internet.seen).toEqual(['http://api.test:8080/plain?a=1', ...paths.map((one) => `https://api.test/${one}`)]);
    const told = child.said + stderr + (await site.cli('logs', 'one')).stdout;
    expect(told).toContain('http://***@127.0.0.1');
    expect(told + (await site.cli('show', 'one', '--json')).stdout).not.toContain(PASSWORD);
  });
});
