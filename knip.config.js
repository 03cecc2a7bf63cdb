import fs from 'node:fs';

const { dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const USED_BY_TESTS_OR_SCRIPTS = ['@opentelemetry/api', 'jiti'];

export default {
  workspaces: {
    '.': {
      entry: [
        'scripts/*.mjs',
        'examples/**/*.{mjs,js,ts}',
        'test/bench/*.mjs',
        'test/chaos/workspace/actions/*.mjs',
        'test/fixtures/dump/{make,workspace/actions/*}.mjs',
        'test/fixtures/replay/make.mjs',
        'test/support/preload/*.mjs',
      ],
      // The benchmark's peers are a package of their own, which only the benchmark installs.
      ignore: ['test/bench/peers/**'],
      // The bundle imports these; scripts/bundle.mjs checks the list.
      ignoreDependencies: Object.keys(dependencies).filter((name) => !USED_BY_TESTS_OR_SCRIPTS.includes(name)),
    },
    'services/console': { entry: ['src/main.tsx'] },
    'packages/actions': { entry: ['src/user/code/hooks.ts'], ignoreUnresolved: ['./module-hooks.js'] },
    'packages/engine': { entry: ['src/template.ts'] },
    'packages/scripts': { entry: ['src/thread/main.ts', 'types/*.d.ts'] },
    'packages/workspace': { entry: ['templates/**/scripts/*.js'] },
  },
  ignoreBinaries: ['unshare'],
  includeEntryExports: true,
  ignoreExportsUsedInFile: { interface: true, type: true },
  // Workflows, the build and users reach these by name.
  ignoreIssues: {
    'packages/sdk/src/{index,stepwell,types,define-action,workflows}.ts': ['exports', 'types'],
    // An operation's `output` is handed these, and scripts/contract.mjs loads the last.
    'packages/contract/src/{views/*,openapi}.ts': ['exports'],
    'examples/**': ['exports'],
    'test/fixtures/dump/workspace/**': ['exports'],
    'test/chaos/workspace/**': ['exports'],
    'packages/workspace/templates/**': ['exports'],
    'packages/engine/src/template.ts': ['exports'],
    'packages/actions/src/user/code/hooks.ts': ['exports'],
  },
};
