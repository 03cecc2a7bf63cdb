// A secret is used on the worker and found nowhere else.
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { canRun, MODES, test } from '../support/fixtures.js';
import { redisCommand } from '../support/servers.js';
import { until } from '../support/until.js';

const TOKEN = 'heron-marble-0193';
const KEY_FILE = '{\n  "private_key": "walnut/drift+77"\n}';
const PARAM = 'lantern-moss-52';
/** Any copy, in any form, has one of these in it. */
const TRACES = [
  'marble',
  'walnut',
  ...[TOKEN, KEY_FILE].flatMap((secret) => [0, 1, 2].map((skip) => btoa(secret.slice(skip)).slice(4, 16))),
];

const FILES = {
  'stepwell.yaml': 'limits: {logBytes: 4KiB}',
  'actions/own.mjs': `
    export function leak({ key }, { log }) {
      for (const char of key) process.stdout.write(char);
      log(JSON.stringify(key), encodeURIComponent(key));
      throw new Error(\`bad key \${key} \${btoa('user:' + key + ':')}\`);
    }`,
  'flow.yaml': `
secrets: [TOKEN, KEY_FILE, UNSET]
steps:
  send:
    call: http.get
    args: {url: "@WITNESS@/\${secrets.TOKEN}", headers: {Authorization: "Bearer \${secrets.TOKEN} \${args.who}"}}
    result: reply
  split:
    run: |
      for at in 1 5 9 16; do printf %s "\${TOKEN:0:at}"; sleep 0.05; echo "\${TOKEN:at} $at"; done
      echo "$KEY_FILE"; printf 'x%s' "$KEY_FILE" | base64; echo '{'; printf 'last her'
    result: printed
  cut: {log_level: verbose, run: 'printf "%4090s%s" "" "$TOKEN"'}
  throws: {try: {call: own.leak, args: {key: "\${secrets.KEY_FILE}"}}, except: {as: thrown}}
  exits: {try: {run: 'echo "denied: $T" >&2; exit 1', env: {T: "\${secrets.TOKEN}"}}, except: {as: exited}}
  unset: {try: {call: sys.log, args: {message: "\${secrets.UNSET}"}}, except: {as: missing}}
  pause: {call: http.get, args: {url: "@WITNESS@/pause?hold=go", headers: {X-Key: "\${secrets.TOKEN}"}}}
  done: {return: ["\${reply.body}", "\${printed.stdout}", "\${thrown.message}", "\${exited.message}", "\${missing.code}"]}`,
  'job.yaml': `params: [{name: pass, type: string, mask: true}]\nsteps: [{name: a, run: 'test \${#PARAMS_PASS} = 15; echo "[\\"$PARAMS_PASS\\"]"'}]`,
};

/** All that the installation has stored, as text. */
async function everything(site) {
  if (site.mode === 'embedded') {
    const folder = path.join(site.dir, '.stepwell/postgres');
    const files = fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
    return files
      .map((file) => (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'latin1') : ''))
      .join('');
  }
  const tables = await site.sql(
    "select schemaname, tablename from pg_tables where schemaname in ('stepwell', 'bullmq')",
  );
  const stored = [];
  for (const { schemaname, tablename } of tables)
    stored.push(await site.sql(`select row::text from ${schemaname}.${tablename} as row`));
  const { STEPWELL_REDIS_URL: url } = site.env;
  const [{ id }] = await site.sql('select id from stepwell.installation');
  for (const key of url ? await redisCommand(url, 'keys', `stepwell:${id.slice(0, 8)}:*`) : [])
    stored.push(await redisCommand(url, 'hgetall', key).catch(() => key));
  return JSON.stringify(stored);
}

describe.concurrent.each(MODES)('%s', (mode) => {
  test.runIf(canRun(mode))('secrets reach their steps and nothing else', async ({ open, expect }) => {
    const site = (await open(mode)).write(FILES);
    const { witness } = site;
    const { child } = await site.serve([], { env: { TOKEN, KEY_FILE } });
    const follower = site.cli('run', 'flow.yaml', '--id', 'flow', '--input', 'who=me');
    await until(() => witness.count('pause'));
    const midway = await everything(site);
    witness.open('go');
    const { stdout, stderr } = await follower;

    expect(witness.of(TOKEN)[0].authorization).toBe(`Bearer ${TOKEN} me`);
    expect(JSON.parse(stdout)).toEqual([
      '***',
      expect.stringMatching(/^\*\*\* 1\n\*\*\* 5\n\*\*\* 9\n\*\*\* 16\n\*\*\*\n.{1,2}\*\*\*.{0,4}\n\{\nlast her$/),
      expect.stringMatching(/^bad key \*\*\* dXNlcj.\*\*\*.{0,4}$/),
      'the command exited with code 1: denied: ***',
      'missing_secret',
    ]);
    const { stdout: log } = await site.cli('logs', 'flow');
    expect(log).toMatch(/split: \*\*\* 16\n.*split: \{\n.*split: last her\n/s);
    const seen = [midway, await everything(site), log, stderr, child.said].join('');
    expect(seen).toContain('denied: ***');
    expect(TRACES.filter((trace) => seen.includes(trace))).toEqual([]);

    const job = await site.cli('run', 'job.yaml', '--input', `pass=${PARAM}`, '--json');
    expect(JSON.parse(job.stdout)).toMatchObject({ inputs: { pass: '***' }, output: ['***'] });
    expect(job.stderr).not.toContain(PARAM);
  });
});
