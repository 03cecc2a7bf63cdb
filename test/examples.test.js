import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe } from 'vitest';
import { test } from './support/fixtures.js';
import { CLEAN_ENV, ROOT } from './support/site.js';

const example = (name) => path.join(ROOT, 'examples/workflows', `${name}.yaml`);

describe.concurrent('the example', () => {
  test('crawl goes on without 37 pages, and carries those alone through its child and its load', async ({
    open,
    expect,
  }) => {
    const env = { ...CLEAN_ENV, STEPWELL_DATA_DIR: (await open('embedded')).dir };
    const { stdout, stderr } = await execa(process.execPath, [path.join(ROOT, 'examples/crawl.mjs'), '200'], {
      env,
      extendEnv: false,
    });
    const lines = stdout.split('\n').map((line) => line.trim().replace(/ +/g, ' '));
    const [, id] = /^\$ stepwell run crawl --id (\S+)/m.exec(stderr);
    expect(lines[0]).toBe('{"pages":200,"loaded":163}');
    expect(lines.slice(lines.indexOf('Dead Stage Cause') + 1)).toEqual([
      '25 fetch http 503',
      '12 fetch http 404',
      `Run ${id} of crawl`,
      'crawl/fetch runs for 37 failed items',
      'price runs where its arguments now differ or it is new, which is known only then',
      'load runs where its arguments now differ or it is new, which is known only then',
      'Steps without an effect are decided again from crawl on.',
      '{"pages":200,"loaded":200}',
      '',
      "The shop's own counts",
      '200 of 200 pages served exactly once',
      '200 of 200 rows priced exactly once',
      '200 of 200 rows loaded with their price',
    ]);
    expect(stderr).toContain('The shop has 163 of its 200 rows.');
    expect(stderr).toContain(
      `$ stepwell replay ${id}\nIn run ${id}, the steps price, load went on without the failed items`,
    );
  });

  test('backup makes an archive that restores, and keeps the latest ones', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'my data/note.txt': 'hello',
      'out/backup-1.tar.gz': '',
      'out/backup-2.tar.gz': '',
    });
    const { archive } = await site.json(
      'run',
      example('backup'),
      '--inputs',
      '{"source": "my data", "target": "out", "keep": 2}',
    );
    expect(fs.readdirSync(path.join(site.dir, 'out')).sort()).toEqual(['backup-2.tar.gz', archive]);
    expect((await execa('tar', ['-xzOf', path.join(site.dir, 'out', archive), './note.txt'])).stdout).toBe('hello');
  });
});
