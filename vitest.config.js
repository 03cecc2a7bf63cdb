import fs from 'node:fs';
import path from 'node:path';
import { defineConfig } from 'vitest/config';

const PACKAGES = { include: ['packages/*/test/**/*.test.js'], testTimeout: 60_000 };
const END_TO_END = {
  include: ['test/**/*.test.js'],
  globalSetup: 'test/support/global-setup.js',
  maxConcurrency: 3,
  testTimeout: 180_000,
  hookTimeout: 120_000,
};

const root = import.meta.dirname;
const testsIn = (folder) =>
  fs
    .readdirSync(path.join(root, folder), { recursive: true })
    .filter((file) => file.endsWith('.test.js') && !file.includes('node_modules'))
    .map((file) => path.posix.join(folder, ...file.split(path.sep)));

/** Files share a process, and what it has imported. One that uses `vi` to alter modules or globals gets its own. */
function projectsFor(name, folder, options) {
  const apart = testsIn(folder).filter((file) => /\bvi\./.test(fs.readFileSync(path.join(root, file), 'utf8')));
  return [
    { test: { ...options, name, exclude: ['**/node_modules/**', ...apart], isolate: false } },
    { test: { ...options, name: `${name}, isolated`, include: apart } },
  ];
}

export default defineConfig({
  test: {
    // One more than the cores of a small machine, since the tests of faults mostly wait for a heartbeat to expire.
    maxWorkers: 3,
    maxConcurrency: 3,
    projects: [...projectsFor('packages', 'packages', PACKAGES), ...projectsFor('end-to-end', 'test', END_TO_END)],
  },
});
