import fs from 'node:fs';

export default {
  workspaces: {
    '.': {
      entry: ['scripts/*.mjs', 'examples/**/*.mjs', 'test/bench/*.mjs', 'test/support/preload/*.mjs'],
      // The bundle imports these; scripts/bundle.mjs checks the list.
      ignoreDependencies: Object.keys(JSON.parse(fs.readFileSync('package.json', 'utf8')).dependencies),
    },
    'packages/engine': { entry: ['src/template.ts'] },
  },
  includeEntryExports: true,
  ignoreExportsUsedInFile: { interface: true, type: true },
};
