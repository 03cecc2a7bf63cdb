// A large result is stored once, and waits for its checkpoint on disk.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { describe } from 'vitest';
import { canRun, servers, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

/** Its text has all that JSON escapes, and characters of every width. */
const pageOf = (n) => {
  const text = `${n} é€😀 "[{\\ \n\u0000\ud800}]`.repeat(8000);
  return { n, text, rows: Array.from({ length: 20_000 }, (_, at) => [n, at]), index: { [`${text}!`]: n } };
};
const sum = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const ACTIONS = `import { createHash } from 'node:crypto';
  const pageOf = ${pageOf};
  export const page = ({ n }) => pageOf(n);
  export const sum = ({ value }) => createHash('sha256').update(JSON.stringify(value)).digest('hex');
  export const list = () => Array.from({ length: 40 }, (_, n) => String(n).padEnd(70_000, 'x'));
  export const large = ({ n }) => JSON.parse(JSON.stringify(String(n).padEnd(8_000_000, 'x')));`;

const READS = `name: reads
steps:
  first: {call: data.page, args: {n: 0}, result: first}
  each: {parallel: {in: "\${array.range(1, 9)}", as: n, concurrencyLimit: 1, result: pages, steps: {get: {call: data.page, args: {n: "\${n}"}}}}}
  wait: {call: signal.wait, args: {name: go}}
  pick: {assign: {text: "\${first.text}", quoted: "\${json.encode(first.rows)}", _: "\${array.push(first.rows, 7)}"}}
  again: {call: signal.wait, args: {name: again}}
  check: ${get('check')}
  sum: {call: data.sum, args: {value: ["\${first}", "\${pages}", "\${text}", "\${quoted}"]}, result: sum}
  end: {return: "\${sum}"}`;

const first = pageOf(0);
const EXPECTED = sum([
  { ...first, rows: [...first.rows, 7] },
  [1, 2, 3, 4, 5, 6, 7, 8].map(pageOf),
  first.text,
  JSON.stringify(first.rows),
]);

describe.concurrent('large results', () => {
  test.for(['embedded', 'redis'].filter(canRun))(
    'come back whole after a crash, an export, a replay and a fork (%s)',
    async (mode, { open, expect }) => {
      const files = { 'actions/data.mjs': ACTIONS, 'workflows/reads.yaml': READS };
      const site = (await open(mode)).write(files);
      site.witness.broken.add('check');
      let service = await startService(site);
      const crashAt = async (name) => {
        await until(async () => (await service.ok('runs/w/why')).reasons.some(({ subject }) => subject === name));
        await service.crash();
        service = await startService(site);
      };
      await service.ok('workflows/reads/runs', { id: 'w' });
      await crashAt('go');
      if (mode === 'redis') {
        const size = (column, table) => `(select sum(octet_length(${column}::text))::int from stepwell.${table})`;
        const [{ state, kept, history }] = await site.sql(
          `select ${size('changes', 'run_changes')} as state, ${size('variables', 'kept_variables')} as kept, ${size('output', 'history')} as history`,
        );
        expect([state < 20_000, kept < 1000, history > 5e6]).toEqual([true, true, true]);
      }
      await service.ok('runs/w/signals/go', {});
      await crashAt('again');
      await service.ok('runs/w/signals/again', {});
      expect((await service.ok('runs/w?wait=80')).status).toBe('failed');

      site.witness.broken.clear();
      if (mode === 'redis') {
        await site.cli('export', 'all.jsonl.gz');
        const copy = (await open(mode)).write(files);
        expect((await copy.cli('import', `${site.dir}/all.jsonl.gz`)).exitCode).toBe(0);
        expect((await (await startService(copy)).ok('runs/w/replay?wait=80', {})).output).toBe(EXPECTED);
      }
      expect((await service.ok('runs/w/replay?wait=80', { from: 'check' })).output).toBe(EXPECTED);
    },
  );

  test.runIf(servers)(
    'are unpacked a bounded number of times, however many parts are kept',
    async ({ open, expect }) => {
      const site = (await open('postgres')).write({ 'actions/data.mjs': ACTIONS });
      const { ok } = await startService(site);
      const source = `steps: {get: {call: data.list, result: all}, keep: {assign: {rest: "\${list.slice(all, 1)}"}}, stop: {raise: no}}`;
      expect((await ok('runs?wait=80', { source })).error.step).toBe('stop');
      const counts = await site.sql(
        'select json_array_length(excerpts) as count from stepwell.run_changes where excerpts is not null',
      );
      expect(counts).toEqual([{ count: 1 }]);
    },
  );

  test.runIf(servers)('pass through a worker whose heap holds half of them', async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'actions/data.mjs': ACTIONS, 'tmp/keep': '' });
    const env = { NODE_OPTIONS: '--max-old-space-size=200', TMPDIR: `${site.dir}/tmp` };
    const { ok, child } = await startService(site, [], { env });
    const source = `steps: {each: {parallel: {in: "\${array.range(50)}", as: n, concurrencyLimit: 50, steps: {a: {call: data.large, args: {n: "\${n}"}}}}}}`;
    await ok('runs', { id: 'w', source });
    await until(async () => child.exitCode !== null || child.signalCode || (await ok('runs/w')).finishedAt);
    const stored = await site.sql(
      `select item, output::text = '"' || rpad(item, 8000000, 'x') || '"' as is_whole from stepwell.history where path = 'each/a'`,
    );
    expect([stored.length, stored.filter(({ is_whole }) => !is_whole)]).toEqual([50, []]);
    const descriptors = () => fs.readdirSync(`/proc/${child.pid}/fd`).map((fd) => `/proc/${child.pid}/fd/${fd}`);
    const isSpool = (link) => fs.existsSync(link) && fs.readlinkSync(link).startsWith(`${env.TMPDIR}/stepwell-`);
    if (process.platform === 'linux') await until(() => !descriptors().some(isSpool));
    expect(fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith('stepwell-'))).toEqual([]);
  });
});
