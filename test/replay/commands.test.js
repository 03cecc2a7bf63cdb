// Replay at the command line: exit codes, what is said, and that each command which it offers works when it is pasted.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';

const each = (onError) =>
  `each: {parallel: {in: [a, b], as: n, key: "\${n}", onError: ${onError}, result: rows, yield: "\${n}",
    steps: {read: ${get('${run.id}-${n}', 'retry: 1')}}}}`;
const part = (n) => `{call: workflow.run, args: {name: part, inputs: {n: ${n}}}}`;
const WORKFLOWS = {
  strict: `steps: {${each('continue')}, end: {return: "\${rows}"}}`,
  lenient: `steps: {${each('ignore')}, end: {return: "\${rows}"}}`,
  feed: `steps: {${each('ignore')}, load: ${get("${run.id}-${list.contains(rows, null) ? 'part' : 'all'}")}}`,
  never: `replay: never\nsteps: {${each('continue')}}`,
  above: 'steps: {a: {call: workflow.run, args: {name: rows}}}',
  rows: `steps: {each: {parallel: {in: [1], as: n, onError: ignore, result: rows, steps: {read: ${get('rows?status=404')}}}},
    load: ${get('loaded-${list.contains(rows, null)}')}}`,
  part: `steps: {a: ${get('part-${args.n}', 'retry: 1')}}`,
  whole: `steps:
  first: {try: {steps: {a: ${part(1)}}}, except: {as: e, steps: {b: {assign: {caught: true}}}}}
  second: ${part(2)}`,
  nap: 'steps: {a: {call: sys.sleep, args: {seconds: 1h}}}',
  naps: 'steps: {a: {call: workflow.run, args: {name: nap}}}',
  unused: 'steps: {a: {return: 1}}',
};

/** The commands that a command offers, without `stepwell`. */
const offers = ({ stderr }) => Array.from(stderr.matchAll(/: stepwell (.*)$/gm), ([, line]) => line);

describe('replay at the command line', () => {
  let site;
  beforeAll(async () => {
    site = (await Site.create('embedded')).write(
      Object.fromEntries(Object.entries(WORKFLOWS).map(([name, text]) => [`workflows/${name}.yaml`, text])),
    );
    await site.serve();
  });
  afterAll(() => site.close());

  const type = (line) => site.cli(...line.split(' '));
  const counts = (id, ...keys) => keys.map((key) => site.witness.count(`${id}-${key}`));
  const mend = (id) => site.witness.broken.delete(`${id}-b`);
  const runsOf = (workflow) => site.json('runs', '--workflow', workflow, '--json');
  /** Runs a workflow whose item `b` dies. */
  const fail = (workflow, id) => {
    site.witness.broken.add(`${id}-b`);
    return type(`run ${workflow} --id ${id}`);
  };

  test('it exits with 1 while an item that it ran is still dead', async ({ expect }) => {
    expect(offers(await fail('lenient', 'still'))).toEqual(['items still --state dead', 'replay still']);
    expect(await type('replay still')).toMatchObject({
      exitCode: 1,
      stdout: '["a",null]',
      stderr: expect.stringContaining('The replay has left 1 dead item of those that it ran.'),
    });
    mend('still');
    const mended = await type('replay still');
    expect([mended.exitCode, mended.stdout, offers(mended)]).toEqual([0, '["a","b"]', []]);
    expect(counts('still', 'a', 'b')).toEqual([1, 3]);
  });

  test('where a choice is needed it runs nothing, and leads by a dry run to its plan', async ({ expect }) => {
    const dryRun = 'replay feed --onward --dry-run';
    expect(offers(await fail('feed', 'feed'))).toEqual(['items feed --state dead', dryRun]);
    mend('feed');
    for (const line of ['replay feed', 'replay feed --dry-run']) {
      const refused = await type(line);
      expect([refused.exitCode, offers(refused)]).toEqual([2, [dryRun]]);
      expect(refused.stderr).toContain('the step load went on without the failed items');
    }
    const planned = await type(dryRun);
    expect([planned.exitCode, ...planned.stdout.split('\n')]).toEqual([
      0,
      'Run feed of feed',
      '  each/read  runs for 1 failed item',
      '  load       runs where its arguments now differ or it is new, which is known only then',
      '  Steps without an effect are decided again from each on.',
    ]);
    expect(counts('feed', 'a', 'b', 'part', 'all')).toEqual([1, 1, 1, 0]);
    expect(offers(planned)).toEqual([expect.stringMatching(/^replay feed --onward --plan plan-\S+$/)]);
    expect((await type(offers(planned)[0])).exitCode).toBe(0);
    expect(counts('feed', 'a', 'b', 'part', 'all')).toEqual([1, 2, 1, 1]);
  });

  test("a choice in a child is seen from its parent's ending", async ({ expect }) => {
    const next = offers(await type('run above --id above'));
    expect(next).toEqual(['show above', 'replay above --onward --dry-run']);
    expect((await type(next[1])).exitCode).toBe(0);
  });

  test('a dry run of several families offers each its own plan', async ({ expect }) => {
    await Promise.all([fail('strict', 'm1'), fail('strict', 'b')]);
    for (const id of ['m1', 'b']) mend(id);
    const next = offers(await type('replay m1 b --item b --dry-run'));
    expect(next.map((line) => line.replace(/plan-\S+$/, 'ID'))).toEqual([
      'replay m1 --item b --plan ID',
      'replay b --item b --plan ID',
    ]);
    for (const line of next) expect(await type(line)).toMatchObject({ exitCode: 0, stdout: '["a","b"]' });
  });

  test('a failed run goes on without an item that is given up, and is then offered no replay', async ({ expect }) => {
    await fail('strict', 'gone');
    const given = await type('give-up gone --item b --reason closed');
    expect([given.exitCode, offers(given)]).toEqual([0, ['replay gone']]);
    expect(given.stderr).toContain('1 item is given up');
    const replayed = await type('replay gone');
    expect([replayed.exitCode, replayed.stdout, offers(replayed)]).toEqual([
      0,
      '["a",null]',
      ['items gone --state dead'],
    ]);
    expect(counts('gone', 'a', 'b')).toEqual([1, 1]);
    expect(await type('give-up gone --item b')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('it has been given up already'),
    });
  });

  test('a workflow that allows no replay is offered none', async ({ expect }) => {
    expect(offers(await fail('never', 'never'))).toEqual(['items never --state dead']);
  });

  test('a run that a fork has taken over is listed so, and leads to the fork', async ({ expect }) => {
    await fail('strict', 'old');
    const { id } = await site.json('replay', 'old', '--from', 'each', '--json');
    expect((await type('runs')).stdout).toMatch(new RegExp(`^old +strict +failed .* taken over by ${id}$`, 'm'));
    for (const line of ['resume old', 'give-up old --item b']) expect(offers(await type(line))).toEqual([`show ${id}`]);
    const { stdout, stderr } = await type('show old');
    expect(stdout + stderr).not.toContain('stepwell replay');
  });

  test('--workflow counts first, and then reports on the child that goes on and the one that is left out', async ({
    expect,
  }) => {
    for (const n of [1, 2]) site.witness.broken.add(`part-${n}`);
    await type('run whole --id whole');
    for (const n of [1, 2]) site.witness.broken.delete(`part-${n}`);
    const [fatal, caught] = await runsOf('part');
    expect((await type('runs --workflow part')).stdout.match(/ part +failed .* child of whole$/gm)).toHaveLength(2);
    const counted = await type('replay --workflow part');
    expect([counted.exitCode, offers(counted), ...counts('part', 1, 2)]).toEqual([
      2,
      [expect.stringMatching(/^replay --workflow part --yes --counted [\da-f]{16}$/)],
      1,
      1,
    ]);
    const { exitCode, stdout } = await type(`${offers(counted)[0]} --json`);
    expect([exitCode, ...counts('part', 1, 2)]).toEqual([0, 1, 2]);
    expect(await site.json('bulk', JSON.parse(stdout).id, '--json')).toMatchObject([
      { run: caught.id, outcome: 'skipped', message: expect.stringContaining(`Run ${caught.id} is left out`) },
      { run: fatal.id, outcome: 'done', status: 'completed' },
    ]);
  });

  test('--workflow refuses a name that no workflow and no run has', async ({ expect }) => {
    const slip = await type('replay --workflow unsued');
    expect([slip.exitCode, offers(slip)]).toEqual([2, ['replay --workflow unused']]);
    expect(slip.stderr).toMatch(/^There is no workflow "unsued".*did you mean "unused"/);
    expect(await type(offers(slip)[0])).toMatchObject({ exitCode: 0, stderr: 'There is no run to replay.' });

    const bare = await type('replay --workflow nope --data-dir nowhere');
    expect([bare.exitCode, offers(bare)]).toEqual([2, ['runs --status failed --data-dir nowhere']]);
    await site.write({ 'loose.yaml': WORKFLOWS.unused }).cli('run', 'loose.yaml');
    expect(await type('replay --workflow loose')).toMatchObject({ exitCode: 0 });
  });

  test('cancel takes several runs, and a parent before its child', async ({ expect }) => {
    await Promise.all([site.submit('naps', 'naps'), site.submit('nap', 'nap')]);
    const { id } = await until(async () => (await runsOf('nap')).find(({ parent }) => parent === 'naps'));
    const { exitCode, stderr } = await site.cli('cancel', id, 'naps', 'nap');
    expect([exitCode, ...stderr.split('\n')]).toEqual([
      0,
      ...[id, 'naps', 'nap'].map((one) => `Run ${one} is cancelled.`),
    ]);
  });
});
