import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import pg from 'pg';
import { query } from './servers.js';
import { until } from './until.js';
import { startWitness } from './witness.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const STEPWELL = path.join(ROOT, 'dist/stepwell.js');

/** The environment of a user who has set nothing. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(STEPWELL_|OTEL_|FORCE_COLOR$|NODE_ENV$)/.test(name)),
);

/**
 * A test's process ends too soon to gain from optimised code, and spends much of its time on compiling it and on
 * growing its heap. Benchmarks, and the tests of the installed package, run with V8's own settings.
 */
const QUICK_START = process.env.VITEST
  ? [
      ...['--no-wasm-dynamic-tiering', '--no-wasm-tier-up', '--wasm-lazy-validation', '--min-semi-space-size=16'],
      // Later versions of V8 lack this flag.
      ...(process.version.startsWith('v20.') ? ['--interrupt-budget=1500000'] : []),
    ]
  : [];

/** A call to the witness, as a step. */
export const get = (target, more = '') => `{call: http.get, args: {url: "@WITNESS@/${target}"}${more && `, ${more}`}}`;

/** A workspace with a database of its own, driven through the built command as a user would. */
export class Site {
  #children = [];
  env = {};
  program = STEPWELL;

  /** `mode` is 'embedded', 'postgres' or 'redis'. */
  static async create(mode, { postgresUrl, redisUrl } = {}) {
    const site = new Site();
    site.mode = mode;
    site.nodeFlags = QUICK_START;
    site.dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-test-')));
    site.witness = await startWitness();
    if (mode !== 'embedded') {
      const name = `test_${randomUUID().replaceAll('-', '')}`;
      await query(postgresUrl, `create database ${name}`);
      site.env.STEPWELL_DATABASE_URL = postgresUrl.replace(/postgres$/, name);
    }
    if (mode === 'redis') site.env.STEPWELL_REDIS_URL = redisUrl;
    site.databaseUrl = site.env.STEPWELL_DATABASE_URL;
    return site;
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(this.dir, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, typeof text === 'string' ? text.replaceAll('@WITNESS@', this.witness.url) : text);
    }
    return this;
  }

  /** Starts `stepwell …`. Await it for `{exitCode, stdout, stderr}`; `said` is its stderr so far. */
  start(args, { env, preload, detached } = {}) {
    const imports = preload ? ['--import', path.join(ROOT, 'test/support/preload', preload)] : [];
    const needsPort = args[0] === 'serve' && !args.some((arg) => ['worker', 'scheduler', '--port'].includes(arg));
    const port = needsPort ? ['--port', '0'] : [];
    const child = execa(process.execPath, [...this.nodeFlags, ...imports, this.program, ...args, ...port], {
      cwd: this.dir,
      env: { ...CLEAN_ENV, ...this.env, ...env },
      extendEnv: false,
      reject: false,
      forceKillAfterDelay: false,
      stdin: 'ignore',
      detached,
    });
    child.said = '';
    child.stderr.on('data', (text) => {
      child.said += text;
    });
    this.#children.push(child);
    return child;
  }

  cli(...args) {
    return this.start(args);
  }

  /** What a command prints, as JSON. It must have printed some. */
  async json(...args) {
    const { stdout, stderr } = await this.start(args);
    if (!stdout) throw new Error(`stepwell ${args.join(' ')} printed nothing:\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** Starts a service and waits until it is ready. The process is wrapped, because awaiting it would wait for its end. */
  async serve(args = [], options = {}) {
    const child = this.start(['serve', ...args], options);
    const hasEnded = () => (child.exitCode ?? child.signalCode) !== null;
    await until(() => child.said.includes('Ready as') || hasEnded()).catch(() => {
      throw new Error(`serve is not ready, and has said: ${child.said}`);
    });
    if (hasEnded()) throw new Error(child.said);
    const [url, token] = [/Listening on ([^\s"]+)/, /token=(\S+)/].map((pattern) => pattern.exec(child.said)?.[1]);
    return { child, url, token, crash: () => crash(child) };
  }

  async submit(file, id, ...args) {
    const { exitCode, stderr } = await this.cli('run', file, '--id', id, '--detach', ...args);
    if (exitCode !== 0) throw new Error(stderr);
  }

  /** The run, once it has ended. */
  finished(id) {
    return this.json('resume', id, '--json');
  }

  sql(text, values) {
    return query(this.databaseUrl, text, values);
  }

  /** Runs a statement in a transaction that stays open, with its locks, until `close`. */
  async hold(text) {
    const client = new pg.Client(this.databaseUrl).on('error', () => {});
    await client.connect();
    await client.query(`begin; ${text}`);
    return { close: () => client.end() };
  }

  async close() {
    await Promise.all(this.#children.map(crash));
    this.witness.close();
    fs.rmSync(this.dir, { recursive: true, force: true });
  }
}

export async function crash(child) {
  child.kill('SIGKILL');
  await child;
}
