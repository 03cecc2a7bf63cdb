// Throwaway Postgres and Redis servers: containers where a Docker engine answers, otherwise installed programs.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { execa, execaSync } from 'execa';
import { Redis } from 'ioredis';
import pg from 'pg';
import { until } from './until.js';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export function findProgram(name) {
  const versions = fs.existsSync(DEBIAN_POSTGRES) ? fs.readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
  const folders = [
    ...process.env.PATH.split(path.delimiter),
    '/usr/sbin',
    ...versions.map((version) => `${DEBIAN_POSTGRES}/${version}/bin`),
  ];
  return folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
}

/** Where servers can come from: 'docker', 'programs', or undefined. */
export async function findSource() {
  const { exitCode } = await execa('docker', ['info'], { reject: false, timeout: 10_000 });
  if (exitCode === 0) return 'docker';
  return findProgram('initdb') && findProgram('redis-server') ? 'programs' : undefined;
}

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function query(url, text, values) {
  // Without one, `pg` would connect to whatever server this machine has.
  if (!url) throw new Error('a query needs the URL of a database that the test has made');
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return client
    .query(text, values)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

export async function redisCommand(url, ...command) {
  const client = new Redis(url, { lazyConnect: true, retryStrategy: null }).on('error', () => {});
  return client
    .connect()
    .then(() => client.call(...command))
    .finally(() => client.disconnect());
}

async function inContainer(image, innerPort, port, configure) {
  const { GenericContainer } = await import('testcontainers');
  const container = await configure(
    new GenericContainer(image).withExposedPorts({ container: innerPort, host: port }),
  ).start();
  return { crash: () => container.restart({ timeout: 0 }), stop: () => container.stop() };
}

/** `signal` ends the program without a clean shutdown. */
export function asProgram(folder, file, args, signal, options) {
  const launch = () => execa(file, args, { cwd: folder, reject: false, stdio: 'ignore', ...options });
  let child = launch();
  const kill = async () => {
    child.kill(signal);
    await child;
  };
  return {
    async crash() {
      await kill();
      child = launch();
    },
    async stop() {
      await kill();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** `crash` ends the server without warning and starts it again on its data. */
export async function serve(url, answers, server) {
  const ready = () =>
    until(
      () =>
        answers().then(
          () => true,
          () => false,
        ),
      `${url} answers`,
    );
  await ready();
  return { url, stop: server.stop, crash: () => server.crash().then(ready) };
}

/** A folder for a server, with the user to run it as. Postgres and PgBouncer refuse to run as root. */
export function privateFolder(name) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `stepwell-${name}-`));
  const id = (flag) => Number(execaSync('id', [flag, 'nobody']).stdout);
  const user = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  return { folder, user };
}

export async function startPostgres(source, more = []) {
  const port = await freePort();
  const url = `postgres://stepwell@127.0.0.1:${port}/postgres`;
  const settings = ['max_connections=400', ...more].flatMap((setting) => ['-c', setting]);
  const answers = () => query(url, 'select 1');
  if (source === 'docker') {
    const environment = { POSTGRES_USER: 'stepwell', POSTGRES_HOST_AUTH_METHOD: 'trust' };
    const configure = (image) => image.withEnvironment(environment).withCommand(['postgres', ...settings]);
    return serve(url, answers, await inContainer('postgres:17-alpine', 5432, port, configure));
  }

  const { folder, user } = privateFolder('postgres');
  const initdb = fs.realpathSync(findProgram('initdb'));
  await execa(initdb, ['-D', folder, '-U', 'stepwell', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'], {
    cwd: folder,
    ...user,
  });
  const args = ['-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', '', ...settings];
  return serve(url, answers, asProgram(folder, path.join(path.dirname(initdb), 'postgres'), args, 'SIGQUIT', user));
}

/** It keeps nothing on disk until it is told to SAVE. */
export async function startRedis(source) {
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const answers = () => redisCommand(url, 'ping');
  if (source === 'docker') {
    const configure = (image) => image.withCommand(['redis-server', '--save', '']);
    return serve(url, answers, await inContainer('redis:7-alpine', 6379, port, configure));
  }
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-redis-'));
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', folder];
  return serve(url, answers, asProgram(folder, findProgram('redis-server'), args, 'SIGKILL'));
}
