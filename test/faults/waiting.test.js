// On a laptop, a run waits and is replayed with no process alive in between.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { test } from '../support/fixtures.js';
import { crash, get } from '../support/site.js';
import { until } from '../support/until.js';

describe.concurrent('with no server', () => {
  test('a run waits for a signal in its child, and a wait expires meanwhile', async ({ open, expect }) => {
    const site = (await open('embedded')).write({
      'workflows/child.yaml': 'steps: {a: {call: signal.wait, args: {name: paid}, result: r}, b: {return: "${r}"}}',
      'w.yaml': `steps:
        a: {call: workflow.run, args: {name: child}, result: r}
        b: {try: {call: human.approve, args: {timeout: 3s}}, except: {as: e}}
        c: {return: "\${[r, e.code]}"}`,
    });
    const { exitCode, stderr } = await site.cli('run', 'w.yaml', '--id', 'r');
    expect(exitCode).toBe(4);
    const [, child] = /stepwell signal (\S+) paid/.exec(stderr);
    expect((await site.cli('signal', child, 'paid', '{amount: 1}')).exitCode).toBe(2);
    await site.cli('signal', child, 'paid', '12');
    await site.cli('resume', 'r');
    await sleep(3000);
    expect(await site.json('resume', 'r')).toEqual([12, 'timeout']);
  });

  test('a replay that is killed is resumed, and does no finished step again', async ({ open, expect }) => {
    const steps = `fetch: ${get('fetch${n}')}, parse: ${get('parse${n}?hold=${n}')}`;
    const site = (await open('embedded')).write({
      'w.yaml': `steps: {e: {parallel: {in: [0, 1], as: n, onError: continue, steps: {${steps}}}}, z: {return: 1}}`,
    });
    const { witness } = site;
    witness.open('0');
    witness.broken.add('fetch1');
    expect((await site.cli('run', 'w.yaml', '--id', 'r')).exitCode).toBe(1);
    witness.broken.clear();
    const replay = site.cli('replay', 'r');
    await until(() => witness.count('parse1') === 1);
    await crash(replay);
    witness.open('1');
    expect(await site.json('resume', 'r')).toBe(1);
    expect(['fetch0', 'parse0', 'fetch1', 'parse1'].map(witness.count)).toEqual([1, 1, 2, 2]);
  });
});
