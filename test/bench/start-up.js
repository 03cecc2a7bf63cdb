import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { CLEAN_ENV, ROOT, Site } from '../support/site.js';
import { printRatio, printSamples, turnAbout } from './figures.js';

const ROUNDS = 9;

/** How long commands take on the clock, against a Node script that only imports yaml and zod. */
export async function startUp() {
  const site = (await Site.create('embedded')).write({
    'actions/own.mjs': 'export const one = () => 1;',
    'w.yaml': 'steps: {a: {call: own.one, result: r}, b: {return: "${r}"}}',
  });
  const timed = (cwd, args, output) => async () => {
    const { durationMs, all } = await execa(process.execPath, args, {
      cwd,
      env: CLEAN_ENV,
      extendEnv: false,
      all: true,
    });
    assert.match(all, output);
    return durationMs;
  };
  const command = (output, ...args) => timed(site.dir, [site.program, ...args], output);
  const run = command(/^1$/m, 'run', 'w.yaml');
  const { script, ...samples } = await turnAbout(
    {
      script: timed(ROOT, ['--input-type=module', '--eval', "import 'yaml'; import 'zod';"], /^$/),
      'stepwell --help': command(/Usage/, '--help'),
      'stepwell validate': command(/w\.yaml|valid/, 'validate', 'w.yaml'),
      'stepwell run, the first time'() {
        fs.rmSync(path.join(site.dir, '.stepwell'), { recursive: true, force: true });
        return run();
      },
      'stepwell run, later': run,
    },
    ROUNDS,
  ).finally(() => site.close());

  printSamples(`Start-up, embedded, in milliseconds; medians of ${ROUNDS}`, {
    'Importing yaml and zod': script,
    ...samples,
  });
  for (const [at, [name, times]] of Object.entries(samples).entries())
    printRatio(name, times, script, { most: [2, 2, 20, 8][at] });
}
