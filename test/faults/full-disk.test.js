// The embedded database on a disk that fills up.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { canMount, mountSmallDisk } from '../support/small-disk.js';
import { until } from '../support/until.js';

const WORKFLOW = 'steps: {a: {call: sys.sleep, args: {seconds: 0.01}}, b: {return: "${args.text.length}"}}';
const LENGTH = 200_000;

describe.runIf(canMount).concurrent('a full disk', () => {
  async function openOnDisk({ open, own }) {
    const disk = await own(mountSmallDisk());
    const site = (await open('embedded')).write({ 'workflows/w.yaml': WORKFLOW });
    site.env.STEPWELL_DATA_DIR = path.join(disk.dir, 'data');
    return { disk, site };
  }

  test('serve says why, goes on or exits, and loses nothing that it accepted', async ({ open, own, expect }) => {
    const { disk, site } = await openOnDisk({ open, own });
    const { api, child } = await startService(site);
    const accepted = [];
    const submit = async () => {
      const body = { inputs: { text: randomBytes(LENGTH / 2).toString('hex') } };
      const { status, json } = await api('workflows/w/runs', { body }).catch(() => ({}));
      if (status < 300) accepted.push(json.id);
      return status;
    };

    // A table that cannot grow fails only its statement.
    disk.fill();
    expect(await submit()).toBe(503);
    await until(() => /error +The database in \S+ cannot store more, because its disk is full/.test(child.said));
    disk.free();
    expect(await submit()).toBeLessThan(300);

    // The tables get room a little at a time, and the write-ahead log never enough for its next file.
    disk.fill();
    for (let status = await submit(); status !== undefined; status = await submit())
      if (status === 503) disk.fill(2 ** 20);
    expect(await child).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(
        /has stopped, because its disk is full \(.*pg_wal.*\nOnce it can be used: stepwell serve/,
      ),
    });
    await expect(api('/healthz')).rejects.toThrow('fetch failed');
    expect(await site.cli('show', accepted[0])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(
        /^The database in \S+ cannot be opened, because its disk is full .*\nOnce it can be used: stepwell show/,
      ),
    });

    disk.free();
    const { ok } = await startService(site);
    const runs = await Promise.all(accepted.map((id) => ok(`runs/${id}?wait=120`)));
    expect(runs.map(({ output }) => output)).toEqual(accepted.map(() => LENGTH));
  });

  test('a first start says so, and leaves nothing in the way', async ({ open, own, expect }) => {
    const { disk, site } = await openOnDisk({ open, own });
    const run = () => site.cli('run', 'workflows/w.yaml', '--input', 'text=abc');
    const folder = site.env.STEPWELL_DATA_DIR;
    disk.fill();
    expect((await run()).stderr).toMatch(/^The data folder \S+ cannot be used \(its disk is full\)/);
    disk.fill(2 ** 20);
    expect((await run()).stderr).toMatch(/^The database in \S+ cannot be made, because its disk is full/);
    expect(fs.readdirSync(folder).sort()).toEqual(['.gitignore', 'holder']);
    disk.free();
    expect([(await run()).stdout, fs.readFileSync(path.join(folder, '.gitignore'), 'utf8')]).toEqual(['3', '*\n']);
  });
});
