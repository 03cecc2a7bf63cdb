// Follows the tutorial, and the pages on replay and on incidents, in an empty folder: it saves each file and types each command, in the page's order.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { test } from './support/fixtures.js';
import { CLEAN_ENV, ROOT } from './support/site.js';

const SHOWN_URL = 'http://127.0.0.1:7420';
/** Stands for the installed package, which test/package.test.js tries. */
const COMMANDS = 'stepwell() { "$NODE" $FLAGS "$PROGRAM" "$@"; }; npx() { "$@"; }';

/** Matches an output that has each of these lines in full. `…` stands for any text. */
function patternsOf(lines) {
  const escaped = lines.map((line) => line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return escaped.map((line) => new RegExp(`^ *${line.replace(/ *… */g, '.*').replace(/ +/g, ' +')} *$`, 'm'));
}

/** Checks each command's exit code and output. Gives the server, if the page starts one. */
async function follow(page, site, expect) {
  const text = fs.readFileSync(path.join(ROOT, page), 'utf8');
  const env = {
    ...CLEAN_ENV,
    NODE: process.execPath,
    FLAGS: site.nodeFlags.join(' '),
    PROGRAM: site.program,
    LC_ALL: 'C',
  };
  const shell = execa({ cwd: site.dir, env, extendEnv: false, all: true, reject: false, stdin: 'ignore' });
  let server;
  const type = async (command) => {
    if (command !== 'npx stepwell serve') return shell('bash', ['-c', `${COMMANDS}; ${command}`]);
    server = await site.serve();
    return { exitCode: 0, all: server.child.said.replaceAll(server.url, SHOWN_URL) };
  };

  for (const [, language, block] of text.matchAll(/^```(yml|console)\n(.*?)^```/gms)) {
    if (language === 'yml') site.write({ [/^# (.+)/.exec(block)[1]]: block });
    for (const entry of language === 'console' ? block.split(/^\$ /m).slice(1) : []) {
      const [command, ...shown] = entry.trimEnd().split('\n');
      const { exitCode, all } = await type(command);
      expect(exitCode, `${command}\n${all}`).toBe(Number(/# exits with (\d+)/.exec(command)?.[1] ?? 0));
      for (const pattern of patternsOf(shown)) expect(all, command).toMatch(pattern);
    }
  }
  return server;
}

test('the tutorial does what it says', async ({ open, expect }) => {
  const server = await follow('docs/tutorial.md', await open('embedded'), expect);
  const headers = { authorization: `Bearer ${server.token}` };
  const attempts = await fetch(`${server.url}/api/v1/runs/week1/attempts?path=each/count`, { headers });
  // Monday and Tuesday once, and Wednesday three times.
  expect((await attempts.json()).data).toHaveLength(5);
  expect((await fetch(server.url)).headers.get('content-type')).toContain('text/html');
});

test('each kind of replay does what its example shows', async ({ open, expect }) => {
  await follow('docs/replay.md', await open('embedded'), expect);
});

test('the incident is handled as its page says', async ({ open, expect }) => {
  await follow('docs/incidents.md', await open('embedded'), expect);
});
