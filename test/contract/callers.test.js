// The command line does the same however it reaches the database.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { describe } from 'vitest';
import { canRun, test } from '../support/fixtures.js';

/** It has text, though its size is 0. */
const UNSIZED = '/proc/version';

describe.concurrent('a command', () => {
  test.skipIf(!fs.existsSync(UNSIZED))(
    'stores all of a file whose size is not known beforehand',
    async ({ open, expect }) => {
      const site = (await open('embedded')).write({
        'w.yaml': 'args: {f: {type: file}}\nsteps: {a: {return: "${args.f.size}"}}',
      });
      const sizeStored = async (env) =>
        (await site.start(['run', 'w.yaml', '--input', `f=${UNSIZED}`], { env })).stdout;
      const alone = await sizeStored();
      const { url, token } = await site.serve();
      const size = String(fs.readFileSync(UNSIZED).length);
      expect([alone, await sizeStored(), await sizeStored({ STEPWELL_URL: url, STEPWELL_TOKEN: token })]).toEqual([
        size,
        size,
        size,
      ]);
    },
  );

  test.skipIf(!canRun('postgres'))(
    "starts a published workflow whose action its own folder's module lacks",
    async ({ open, expect }) => {
      const site = (await open('postgres')).write({
        'workflows/hi.yaml':
          'args: {n: {type: integer}}\nsteps: {a: {call: my.hi, args: {n: "${args.n}"}, result: r}, b: {return: "${r}"}}',
        'actions/my.mjs': 'export const hi = ({ n }) => n + 1;',
        'elsewhere/actions/my.mjs': 'export const older = () => 0;',
      });
      await site.serve();
      expect(await site.json('run', 'hi', '--input', 'n=1', '--workspace', 'elsewhere')).toBe(2);
    },
  );

  test("offers to correct the child's file, where the failure lies in one child", async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'workflows/parent.yaml': 'steps: {a: {call: workflow.run, args: {name: child}, result: r}, b: {return: "${r}"}}',
      'workflows/child.yaml': 'steps: {a: {raise: boom}}',
    });
    const [, command] = /corrected file: stepwell (.*)/.exec((await site.cli('run', 'parent')).stderr);
    expect(command).toMatch(/--with workflows\/child.yaml$/);
    expect(
      await site.write({ 'workflows/child.yaml': 'steps: {a: {return: mended}}' }).json(...command.split(' ')),
    ).toBe('mended');
  });

  test('offers to correct its own file, where a child has only left dead items', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      // More children come before it than a run's details list.
      'workflows/parent.yaml': `steps:
  many: {parallel: {in: [${Array(21).fill(0)}], as: n, steps: {c: {call: workflow.run, args: {name: plain}}}}}
  a: {call: workflow.run, args: {name: child}}
  b: {raise: boom}`,
      'workflows/plain.yaml': 'steps: {a: {return: 1}}',
      'workflows/child.yaml': 'steps: {a: {parallel: {in: [1], as: n, onError: ignore, steps: {b: {run: exit 1}}}}}',
    });
    const { stderr } = await site.cli('run', 'parent', '--id', 'p');
    expect(stderr).toContain('parent failed');
    expect(stderr).toContain('stepwell replay p --with workflows/parent.yaml');
    expect((await site.json('replay', 'p', '--dry-run', '--json')).runs).toHaveLength(2);
  });

  test('does not offer to repeat a change that may have been made', async ({ open, own, expect }) => {
    const server = http.createServer((_request, response) => response.writeHead(502).end());
    await once((await own(server)).listen(0, '127.0.0.1'), 'listening');
    const env = { STEPWELL_URL: `http://127.0.0.1:${server.address().port}` };
    const { stderr } = await (await open('embedded')).start(['token', 'revoke', 'old'], { env });
    expect(stderr).toMatch(/may have been done.*\n.*: stepwell token list$/);
  });

  test('tests a request of a run whose id could not stand in a header', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'workflows/w.yaml': 'steps: {a: {call: http.get, args: {url: "@WITNESS@/never"}}}',
      'tests/w.test.yaml': '{workflow: w, tests: [{name: wide, id: 注文-1, mocks: [{call: http.get}]}]}',
    });
    expect(await site.cli('test')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 test passed') });
  });

  test.skipIf(!canRun('postgres')).for([[[]], [['--from', 'b']]])(
    "keeps a run's entities in the space that it began with, under a corrected file, with %j",
    async ([options], { open, expect }) => {
      const site = (await open('postgres')).write({ 'w.yaml': 'steps: {a: {assign: {n: 1}}, b: {raise: boom}}' });
      await site.cli('run', 'w.yaml', '--id', 'old', '--detach');
      // The released compiler names no space.
      await site.sql(`update stepwell.definitions set program = (program::jsonb - 'defaultSpace')::json`);
      await site.serve();
      expect((await site.finished('old')).status).toBe('failed');
      site.write({
        'w.yaml': `steps:
  a: {assign: {n: 1}}
  b: {call: entity.publish, args: {name: n, kind: k}, result: r}
  c: {return: "\${r.entity_kref}"}`,
      });
      expect(await site.json('replay', 'old', '--with', 'w.yaml', ...options)).toBe('kref://Revka/WorkflowOutputs/n.k');
    },
  );
});
