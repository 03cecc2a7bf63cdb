// The embedded database, beside the last release.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { ROOT } from '../support/site.js';
import { compare } from './compare.js';
import { stepwell } from './contenders.js';
import { printRatio, printSamples } from './figures.js';
import { fanOut } from './work.js';

const RELEASE = '1604105';

async function buildRelease(folder) {
  await execa('git', ['archive', RELEASE], { cwd: ROOT, buffer: false }).pipe('tar', ['-x', '-C', folder]);
  await execa('npm', ['ci', '--no-audit', '--no-fund'], { cwd: folder });
  return path.join(folder, 'dist/stepwell.js');
}

export async function embedded(servers) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-release-'));
  try {
    const contenders = {
      Stepwell: stepwell('embedded'),
      'The release': stepwell('embedded', {}, await buildRelease(folder)),
    };
    const samples = await compare(
      servers,
      contenders,
      (contender) => fanOut(contender, 1000),
      (contender) => fanOut(contender, 10_000),
    );
    printSamples('A fan-out of 10,000 on the embedded database, in items a second', samples);
    printRatio('Stepwell to the release', samples.Stepwell, samples['The release'], { least: 4 });
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
