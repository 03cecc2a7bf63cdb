// The command line does the same however it reaches the database.
import fs from 'node:fs';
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
      'workflows/parent.yaml': 'steps: {a: {call: workflow.run, args: {name: child}}, b: {raise: boom}}',
      'workflows/child.yaml': 'steps: {a: {parallel: {in: [1], as: n, onError: ignore, steps: {b: {run: exit 1}}}}}',
    });
    const { stderr } = await site.cli('run', 'parent', '--id', 'p');
    expect(stderr).toContain('parent failed');
    expect(stderr).toContain('stepwell replay p --with workflows/parent.yaml');
    expect((await site.json('replay', 'p', '--dry-run', '--json')).runs).toHaveLength(2);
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
