// The container files. With no engine to run them, their commands and settings run as plain processes.

import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe } from 'vitest';
import { parse } from 'yaml';
import { servers, test } from './support/fixtures.js';
import { get, ROOT } from './support/site.js';
import { until } from './support/until.js';

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const dockerfile = read('infra/Dockerfile').replaceAll('\\\n', '');
const instruction = (pattern) => pattern.exec(dockerfile)[1];

/** As Compose does, it fills variables in after parsing. */
function readCompose(env) {
  const fill = (_, name, kind, rest) => {
    if (!env[name] && kind === '?') throw new Error(`${name} is missing`);
    return env[name] ?? rest;
  };
  const revive = (_, value) => (typeof value === 'string' ? value.replace(/\$\{(\w+):([-?])([^}]*)\}/g, fill) : value);
  return parse(read('docker-compose.yml'), revive, { merge: true }).services;
}

/** Runs infra/up in a copy, with a `docker` that only notes its arguments. Gives what it wrote to .env. */
async function bringUp(site) {
  site.write({ 'bin/docker': '#!/bin/sh\necho "$@" >asked', 'infra/up': read('infra/up') });
  fs.chmodSync(path.join(site.dir, 'bin/docker'), 0o755);
  await execa('sh', ['infra/up'], { cwd: site.dir, env: { PATH: `${site.dir}/bin:${process.env.PATH}` } });
  const lines = fs.readFileSync(path.join(site.dir, '.env'), 'utf8').trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split('=')));
}

/** Compose's `config` needs no engine. Version 1 does not know the file's long form of `env_file`. */
async function findCompose() {
  for (const [program, ...args] of [['docker', 'compose'], ['docker-compose']]) {
    const { exitCode, stdout } = await execa(program, [...args, 'version'], { reject: false });
    if (exitCode === 0 && stdout.startsWith('Docker Compose')) return [program, ...args];
  }
  return undefined;
}
const compose = await findCompose();

describe('the fleet', () => {
  test.runIf(compose)(
    'gives each service the same settings, and secrets as they are written',
    async ({ open, expect }) => {
      const secrets = {
        DOLLAR: 'pa$word',
        BRACES: '${a b',
        HASH: 'a #b',
        QUOTE: `it's "so"\\n`,
        REDIS_PASSWORD: 'theirs',
      };
      const given = { ...secrets, STEPWELL_LIMITS_RUN_STEPS: '7' };
      const site = (await open('embedded')).write({
        'docker-compose.yml': read('docker-compose.yml'),
        'infra/withheld.env': read('infra/withheld.env'),
        'secrets.env': Object.entries(given)
          .map(([name, value]) => `${name}=${value}\n`)
          .join(''),
      });
      const passwords = await bringUp(site);
      fs.appendFileSync(path.join(site.dir, '.env'), 'STEPWELL_CONCURRENCY=9\nSTEPWELL_LIMITS_VALUE_BYTES=1MiB\n');
      const [program, ...args] = compose;
      const options = { cwd: site.dir, env: { PATH: process.env.PATH, HOME: process.env.HOME }, extendEnv: false };
      const { stdout } = await execa(program, [...args, 'config', '--format', 'json'], options);
      // What it prints is a Compose file again, in which a "$" is doubled.
      const { services } = JSON.parse(stdout.replaceAll('$$', '$'));

      for (const name of ['ledger', 'scheduler', 'worker']) {
        const { environment } = services[name];
        expect(environment, name).toMatchObject({
          ...given,
          STEPWELL_CONCURRENCY: '9',
          STEPWELL_LIMITS_VALUE_BYTES: '1MiB',
        });
        const own = Object.values(passwords).filter((value) => /^[\da-f]{48}$/.test(value));
        expect(
          Object.keys(environment).filter((key) => own.includes(environment[key])),
          name,
        ).toEqual(name === 'ledger' ? ['STEPWELL_TOKEN'] : []);
      }
    },
  );

  test('is not brought up with a secret in quotes, which would become part of it', async ({ open, expect }) => {
    const site = (await open('embedded')).write({ 'secrets.env': `A="one"\nB=t"w"o\nC='three'\n# D="four"\n` });
    await expect(bringUp(site)).rejects.toMatchObject({ stderr: expect.stringMatching(/quotes around: A C$/) });
    expect(fs.existsSync(path.join(site.dir, 'asked'))).toBe(false);
  });

  test('has one exact version of BullMQ, on whose internals the queue leans', ({ expect }) => {
    const { version } = JSON.parse(read('node_modules/bullmq/package.json'));
    const wanted = ['engine', 'store'].map(
      (name) => JSON.parse(read(`packages/${name}/package.json`)).dependencies.bullmq,
    );
    expect(wanted).toEqual([version, version]);
  });

  test('has no default password, publishes only on loopback, and mounts files that exist', async ({ open, expect }) => {
    expect(() => readCompose({})).toThrow('is missing');
    const site = await open('embedded');
    const env = await bringUp(site);
    expect(new Set(Object.values(env).filter((secret) => /^[\da-f]{48}$/.test(secret))).size).toBe(4);
    expect(fs.statSync(path.join(site.dir, '.env')).mode & 0o077).toBe(0);
    expect(await bringUp(site)).toEqual(env);

    const services = Object.values(readCompose(env));
    expect(services.flatMap(({ ports = [] }) => ports)).toEqual(['127.0.0.1:7420:7420', '127.0.0.1:3000:3000']);
    const mounted = services.flatMap(({ volumes = [] }) => volumes.map((volume) => volume.split(':')[0]));
    expect(mounted.filter((file) => file.startsWith('./infra') && !fs.existsSync(path.join(ROOT, file)))).toEqual([]);
  });

  test.runIf(servers)('becomes healthy, does a run, and drains on SIGTERM', async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'workflows/w.yaml': `steps: {a: ${get('a?hold=a')}, b: ${get('b')}}` });
    const secrets = await bringUp(site);
    const services = readCompose(secrets);
    const ofImage = Object.fromEntries(
      instruction(/^ENV (.*)/m)
        .split(' ')
        .map((pair) => pair.split('=')),
    );
    const [program, ...check] = JSON.parse(instruction(/^HEALTHCHECK .* CMD (.*)/m));
    const isHealthy = async ({ url }) =>
      (await execa(program, check, { env: { STEPWELL_PORT: new URL(url).port }, reject: false })).exitCode === 0;
    const start = async (name) => {
      const env = {
        ...ofImage,
        ...services[name].environment,
        // In place of the addresses that only containers have.
        ...site.env,
        STEPWELL_HOST: '127.0.0.1',
        OTEL_EXPORTER_OTLP_ENDPOINT: site.witness.url,
      };
      const [command, ...args] = services[name].command;
      expect(command).toBe('serve');
      const service = await site.serve([...args, '--port', '0'], { env });
      await until(() => isHealthy(service), `${name} is healthy`);
      return service;
    };
    const [ledger, , worker] = await Promise.all(['ledger', 'scheduler', 'worker'].map(start));

    const answer = fetch(`${ledger.url}/api/v1/workflows/w/runs?wait=120`, {
      method: 'POST',
      headers: { authorization: `Bearer ${secrets.STEPWELL_TOKEN}` },
      body: '{}',
    });
    await until(() => site.witness.count('a'));
    worker.child.kill('SIGTERM');
    await until(() => worker.child.said.includes('Stopping'));
    expect(await isHealthy(worker)).toBe(false);
    site.witness.open('a');
    expect((await worker.child).exitCode).toBe(0);
    await start('worker');
    expect((await (await answer).json()).status).toBe('completed');
    expect([site.witness.count('a'), site.witness.count('b')]).toEqual([1, 1]);
  });
});
