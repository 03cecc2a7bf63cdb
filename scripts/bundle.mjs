// Builds dist/: the workspaces bundled into the `stepwell` command, the SDK, the JSON Schemas, and the template of an embedded database.
import { execFileSync, execSync } from 'node:child_process';
import fs from 'node:fs';
import { build } from 'esbuild';
import { readContract } from './contract.mjs';
import { noticesFor } from './notices.mjs';

// The root package's dependencies are installed beside the bundle. Every other library is inside it, which starts faster.
const dependencies = Object.keys(JSON.parse(fs.readFileSync('package.json', 'utf8')).dependencies);
const options = { bundle: true, platform: 'node', target: 'node20', format: 'esm', external: dependencies };
const withLibraries = {
  ...options,
  mainFields: ['module', 'main'],
  // CommonJS libraries ask `require` for Node's own modules.
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
  // Node 20 has no `navigator`, and without one `pg` loads all of `fetch` to learn where it runs.
  define: { 'navigator.userAgent': '"Node.js"', navigator: '{}' },
};

fs.rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  ...withLibraries,
  entryPoints: {
    stepwell: 'packages/cli/src/main.ts',
    'script-thread': 'packages/scripts/src/thread/main.ts',
    'module-hooks': 'packages/actions/src/user/code/hooks.ts',
  },
  outdir: 'dist',
  splitting: true,
  metafile: true,
});
fs.chmodSync('dist/stepwell.js', 0o755);
fs.cpSync('packages/scripts/types', 'dist/script', { recursive: true });
fs.cpSync('packages/workspace/templates', 'dist/templates', { recursive: true });

// From a folder without actions, and with none of the builder's settings.
execFileSync(process.execPath, ['stepwell.js', 'schema', '--out', 'schemas'], { cwd: 'dist', env: {} });

const contract = await readContract(withLibraries);
const { metafile: ofConsole } = await build({
  plugins: [contract.routesAsData],
  entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((name) => `services/console/src/${name}`),
  outdir: 'dist/console',
  bundle: true,
  format: 'esm',
  minify: true,
  loader: { '.html': 'copy', '.svg': 'copy' },
  metafile: true,
});
fs.writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(Object.keys({ ...metafile.inputs, ...ofConsole.inputs })));

// Built apart, so that importing it loads nothing of the engine.
await build({
  ...options,
  entryPoints: ['packages/sdk/src/index.ts'],
  outdir: 'dist/sdk',
  plugins: [contract.routesAsData],
});
execSync(
  'tsc -p packages/sdk --noEmit false --declaration --emitDeclarationOnly --rootDir packages/sdk/src --outDir dist/sdk',
  { stdio: 'inherit' },
);
contract.addTypesTo('dist/sdk');

// Users install the root package's dependencies, so each must be needed.
const imported = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
// This one's addon is required by a computed path, which the bundler does not see.
imported.push('fs-native-extensions');
const unused = dependencies.filter((name) => !imported.some((path) => `${path}/`.startsWith(`${name}/`)));
if (unused.length > 0) throw new Error(`Nothing imports these dependencies of package.json: ${unused.join(', ')}`);

const maker = new URL('../dist/make-template.js', import.meta.url);
await build({ ...withLibraries, entryPoints: ['packages/engine/src/template.ts'], outfile: 'dist/make-template.js' });
const { makeDatabaseTemplate } = await import(maker);
await makeDatabaseTemplate('dist/database-template.tar.gz');
fs.rmSync(maker);
