import fs from 'node:fs';

const { dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const USED_BY_TESTS = ['@electric-sql/pglite', 'ioredis', 'pg'];

export default {
  workspaces: {
    '.': {
      entry: ['scripts/*.mjs', 'examples/**/*.mjs', 'test/bench/*.mjs', 'test/support/preload/*.mjs'],
      // The bundle imports these; scripts/bundle.mjs checks the list.
      ignoreDependencies: Object.keys(dependencies).filter((name) => !USED_BY_TESTS.includes(name)),
    },
    'packages/engine': { entry: ['src/template.ts'] },
  },
  includeEntryExports: true,
  ignoreExportsUsedInFile: { interface: true, type: true },
  // Workflows and the build reach these by name.
  ignoreIssues: { 'examples/**': ['exports'], 'packages/engine/src/template.ts': ['exports'] },
};
